#include "gpu/diagnosis/faults/culprit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "backend/short_names.hpp"
#include "debugger/values/value_text.hpp"
#include "gpu/diagnosis/faults/fault_addresses.hpp"
#include "gpu/diagnosis/faults/outliers.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/geometry.hpp"
#include "mi/commands.hpp"
#include "mi/variable.hpp"

namespace gpudap::gpu {
namespace {

using Confidence = Culprits::Confidence;

constexpr std::size_t most_frames_compared = 8;

struct Suspect {
    std::string clause;
    IndexSet threads;
};

class Inquiry {
public:
    Inquiry(debugger::Debugger& debugger, backend::Fault fault, backend::Kernel kernel, std::vector<mi::Frame> stack)
        : debugger_(debugger), fault_(std::move(fault)), kernel_(std::move(kernel)), stack_(std::move(stack)) {}

    Task<CulpritEvidence> run() {
        if (stack_.empty()) {
            inquest_.access = co_await access_at_fault(debugger_, fault_);
            co_return inquest_;
        }
        co_await list_lanes();
        Culprits& culprits = inquest_.culprits;
        using Kind = backend::Fault::Kind;
        // These faults are raised by the very lanes that are left active.
        if (fault_.kind == Kind::failed_assert || fault_.kind == Kind::trap || fault_.kind == Kind::stack_overflow) {
            culprits.threads = inquest_.active;
            culprits.confidence =
                fault_.kind != Kind::stack_overflow || lanes_.size() == 1 ? Confidence::certain : Confidence::guess;
            culprits.likeliest = flat(fault_.thread);
            co_return inquest_;
        }
        const FaultedWarp warp{fault_, kernel_, stack_.front().address.value_or(0), lanes_};
        co_await compare_addresses(debugger_, warp, inquest_);
        const std::vector<Suspect> suspects = co_await compare_variables();
        const bool is_open = culprits.confidence == Confidence::unknown;
        for (const Suspect& suspect : suspects) {
            if (!is_open && suspect.threads != culprits.threads) continue;
            // An argument that is passed on has the same name and flaw in each frame.
            if (std::ranges::count(culprits.evidence, suspect.clause) == 0) culprits.evidence.push_back(suspect.clause);
            for (const IndexSet::Range& range : suspect.threads.ranges()) culprits.threads.add(range.first, range.last);
            culprits.confidence = std::max(culprits.confidence, Confidence::guess);
            culprits.likeliest = culprits.likeliest.value_or(first_of(suspect.threads));
        }
        co_return inquest_;
    }

private:
    std::uint64_t flat(const backend::GpuThread& thread) const { return flatten(thread.thread, kernel_.block_dim); }
    std::string name(std::uint64_t thread) const { return name_in_block(thread, kernel_); }

    Task<> list_lanes() {
        const std::vector<backend::WarpLanes> warps = co_await debugger_.warps(kernel_, fault_.thread.block);
        const WaitingWarp own{fault_.thread, warp_of(fault_.thread.thread, kernel_)};
        for (const backend::WarpLanes& warp : warps) {
            if (warp_of(warp.member, kernel_) != own.number) continue;
            for (const std::size_t lane : warp.active) lanes_.push_back(thread_in(own, lane, kernel_));
        }
        if (lanes_.empty()) lanes_.push_back(fault_.thread);
        for (const backend::GpuThread& lane : lanes_) inquest_.active.add(flat(lane));
    }

    /// When no value lies far out, a pointer may still be null in the whole warp, or misaligned.
    std::optional<Suspect> check_pointer(const std::string& variable, const LaneValues& values) const {
        const std::uint64_t size = inquest_.access.value_or(backend::Access()).size;
        const bool is_misaligned = fault_.kind == backend::Fault::Kind::misaligned;
        const IndexSet threads =
            threads_where(values, [&](Wide value) { return is_misaligned ? value % size != 0 : value == 0; });
        if (threads.empty()) return std::nullopt;
        if (is_misaligned)
            return Suspect{fmt::format("'{}' is not a multiple of {} in {}", variable, size, name(first_of(threads))),
                           threads};
        return Suspect{fmt::format("'{}' is a null pointer in {}", variable, count_of(threads.size(), "thread")),
                       threads};
    }

    /// The keys are a variable's name and a thread.
    using Texts = std::map<std::string, std::map<std::uint64_t, std::string>>;

    /// A local holds anything until its own line has run.
    Task<> drop_unassigned(int level, Texts& texts) {
        const mi::Frame frame = stack_.at(static_cast<std::size_t>(level));
        const std::map<std::string, int> declared =
            co_await debugger_.modules().declarations_around(frame.address.value_or(0));
        const bool is_at_fault =
            level == 0 && fault_.source && frame.source && fault_.source->line < frame.source->line;
        const int line = (is_at_fault ? fault_.source : frame.source).value_or(mi::SourceLine()).line;
        std::erase_if(texts, [&](const auto& entry) {
            return declared.contains(entry.first) && declared.at(entry.first) >= line;
        });
    }

    Task<Texts> read_variables(int frame) {
        std::vector<debugger::Selection::Visit> visits;
        for (const backend::GpuThread& lane : lanes_)
            visits.push_back({.thread = lane,
                              .frame = frame,
                              .of_frame = {mi::commands::list_variables(mi::commands::Values::simple)}});
        const debugger::Context style{.forbids_calls = true};
        const std::vector<debugger::Selection::Visited> results =
            co_await debugger_.selection().visit(std::move(visits), style);
        Texts texts;
        for (std::size_t index = 0; index < results.size(); ++index) {
            if (!results[index].resident) continue;
            for (const mi::Variable& variable : mi::read_variables(results[index].replies.front().record.results)) {
                const bool is_real = variable.type.find('*') == std::string::npos &&
                                     (variable.type.ends_with("float") || variable.type.ends_with("double"));
                std::string value = variable.value.value_or("");
                if (debugger::starts_with_address(value)) value.erase(0, value.find("0x"));
                if (!is_real && whole_number_in(value))
                    texts[variable.name].try_emplace(flat(lanes_[index]), value.substr(0, value.find(' ')));
            }
        }
        if (texts.empty()) co_return texts;
        co_await drop_unassigned(frame, texts);
        // What the debugger misreads is no evidence.
        std::vector<std::string> names;
        names.reserve(texts.size());
        for (const auto& [name, values] : texts) names.push_back(name);
        const debugger::Context first{lanes_.front(), frame};
        debugger::RegisterPairs& register_pairs = debugger_.values().register_pairs();
        debugger::RegisterPairs::Layout layout = co_await register_pairs.layout_of(first, std::move(names));
        for (const std::string& name : layout.halved) texts.erase(name);
        const auto misread = co_await register_pairs.true_values(first, std::move(layout.pairs));
        std::erase_if(texts, [&misread](const auto& entry) { return misread.contains(entry.first); });
        co_return texts;
    }

    /// The most extreme suspect comes first.
    Task<std::vector<Suspect>> compare_variables() {
        std::multimap<Wide, Suspect, std::greater<>> ranked;
        std::vector<Suspect> pointers;
        for (std::size_t level = 0; level < std::min(stack_.size(), most_frames_compared); ++level) {
            if (!stack_[level].source) continue;
            const auto variables = co_await read_variables(static_cast<int>(level));
            for (const auto& [variable, texts] : variables) {
                LaneValues values;
                for (const auto& [thread, text] : texts) values[thread] = whole_number_in(text).value_or(0);
                const Outliers far = find_outliers(values);
                const std::optional<Suspect> pointer =
                    texts.begin()->second.starts_with("0x") ? check_pointer(variable, values) : std::nullopt;
                if (pointer) pointers.push_back(*pointer);
                if (far.threads.empty()) continue;
                const auto usual = std::ranges::find_if(
                    texts, [&far](const auto& entry) { return !far.threads.contains(entry.first); });
                ranked.emplace(far.distance,
                               Suspect{fmt::format("'{}' in {} is {} in {}, but {} in {}", variable,
                                                   backend::short_function_name(stack_[level].function),
                                                   texts.at(first_of(far.threads)), name(first_of(far.threads)),
                                                   usual->second, name(usual->first)),
                                       far.threads});
            }
        }
        if (ranked.empty()) co_return pointers;
        std::vector<Suspect> suspects;
        suspects.reserve(ranked.size());
        for (auto& [distance, suspect] : ranked) suspects.push_back(std::move(suspect));
        co_return suspects;
    }

    debugger::Debugger& debugger_;
    backend::Fault fault_;
    backend::Kernel kernel_;
    std::vector<mi::Frame> stack_;
    /// Only the warp's active threads are compared.
    Threads lanes_;
    CulpritEvidence inquest_;
};

}  // namespace

Task<CulpritEvidence> find_culprit(debugger::Debugger& debugger, backend::Fault fault, backend::Kernel kernel,
                                   std::vector<mi::Frame> stack) {
    Inquiry inquiry(debugger, std::move(fault), std::move(kernel), std::move(stack));
    co_return co_await inquiry.run();
}

}  // namespace gpudap::gpu
