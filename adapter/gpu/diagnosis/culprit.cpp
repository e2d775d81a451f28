#include "gpu/diagnosis/culprit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "debugger/values/value_text.hpp"
#include "gpu/diagnosis/outliers.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/geometry.hpp"
#include "mi/commands.hpp"
#include "mi/variable.hpp"

namespace gpudap::gpu {
namespace {

using Confidence = Culprits::Confidence;

constexpr std::size_t most_frames_compared = 8;
/// A warp that has run more instructions than this since its fault is taken to have overwritten its registers.
constexpr std::uint64_t longest_drift_followed = 256;
/// An address below this is a null pointer with an offset.
constexpr Wide null_reach = 0x10000;

struct Suspect {
    std::string clause;
    IndexSet threads;
};

IndexSet threads_where(const LaneValues& values, const std::function<bool(Wide)>& holds) {
    IndexSet found;
    for (const auto& [thread, value] : values) {
        if (holds(value)) found.add(thread);
    }
    return found;
}

std::uint64_t first_of(const IndexSet& threads) {
    return threads.ranges().front().first;
}

class Inquiry {
public:
    Inquiry(debugger::Debugger& debugger, backend::Fault fault, backend::Kernel kernel, std::vector<mi::Frame> stack)
        : debugger_(debugger), fault_(std::move(fault)), kernel_(std::move(kernel)), stack_(std::move(stack)) {}

    Task<CulpritEvidence> run() {
        co_await list_lanes();
        Culprits& culprits = inquest_.culprits;
        using Kind = backend::Fault::Kind;
        // These two faults are raised by the very lanes that are left active.
        if (fault_.kind == Kind::failed_assert || fault_.kind == Kind::stack_overflow) {
            culprits.threads = inquest_.active;
            culprits.confidence =
                fault_.kind == Kind::failed_assert || lanes_.size() == 1 ? Confidence::certain : Confidence::guess;
            culprits.likeliest = flat(fault_.thread);
            co_return inquest_;
        }
        co_await compare_addresses();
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
    std::string name(std::uint64_t thread) const {
        IndexSet one;
        one.add(thread);
        return one.describe("thread", kernel_.block_dim);
    }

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

    /// Says whether the address is sure to be still in its registers.
    Task<bool> read_instruction(std::uint64_t address) {
        const backend::Instructions& instructions = debugger_.backend().instructions();
        const std::uint64_t now = stack_.empty() ? 0 : stack_.front().address.value_or(0);
        const std::uint64_t drift = (now - address) / instructions.instruction_size();
        const bool is_near = drift > 0 && drift <= longest_drift_followed;
        const debugger::Context viewer{fault_.thread};
        const link::Reply reply = co_await debugger_.selection().read(
            viewer, mi::commands::disassemble(
                        address, address + ((is_near ? drift : 1) * instructions.instruction_size()), false));
        const std::vector<mi::Instruction> since = mi::read_instructions(reply.record.results);
        const std::optional<backend::Access> access =
            since.empty() ? std::nullopt : instructions.access_of(since.front().text);
        inquest_.access = access;
        if (!access) co_return false;
        const auto is_harmless = [&](const mi::Instruction& each) {
            return instructions.flow_of(each.text).kind == backend::Flow::Kind::onwards &&
                   std::ranges::none_of(access->address_registers,
                                        [&](int number) { return instructions.may_overwrite(each.text, number); });
        };
        co_return is_near && !access->is_predicated && std::ranges::all_of(since, is_harmless);
    }

    /// Finds the threads whose addresses the debugger cannot read either.
    Task<IndexSet> find_unreadable(LaneValues addresses, backend::MemorySpace space) {
        std::vector<debugger::Selection::Visit> visits;
        for (const backend::GpuThread& lane : lanes_) {
            const auto address = static_cast<std::uint64_t>(addresses.at(flat(lane)));
            visits.push_back(
                {.thread = lane, .of_frame = {debugger_.backend().memory().read_memory(space, address, 1)}});
        }
        const debugger::Context plain;
        const std::vector<debugger::Selection::Visited> results =
            co_await debugger_.selection().visit(std::move(visits), plain);
        IndexSet unreadable;
        for (std::size_t index = 0; index < results.size(); ++index) {
            if (results[index].resident && results[index].replies.front().failed()) unreadable.add(flat(lanes_[index]));
        }
        co_return unreadable;
    }

    /// `flaw` is what is wrong with the address.
    void accuse(const IndexSet& threads, Wide address, std::string_view flaw, bool is_sure) {
        const std::uint64_t first = first_of(threads);
        inquest_.culprits = {
            is_sure ? Confidence::certain : Confidence::guess,
            threads,
            first,
            {fmt::format("{} used the address {:#x}, {}", name(first), static_cast<std::uint64_t>(address), flaw)}};
        if (threads == inquest_.active && threads.size() > 1)
            inquest_.culprits.evidence.emplace_back("the whole warp did the like, so other warps may have too");
    }

    /// Registers that may have been overwritten give no address to quote, and tell something only if few stand out.
    void guess_from(LaneValues addresses, const IndexSet& bad) {
        const auto is_blank = [](const auto& entry) { return entry.second < null_reach; };
        // Lanes that took another branch have never set them.
        if (std::ranges::count_if(addresses, is_blank) * 2 > std::ssize(addresses)) std::erase_if(addresses, is_blank);
        IndexSet threads;
        for (const auto& [thread, address] : addresses) {
            if (bad.contains(thread)) threads.add(thread);
        }
        if (threads.empty() || threads.size() * 2 > addresses.size()) threads = find_outliers(addresses).threads;
        if (threads.empty()) return;
        inquest_.culprits = {Confidence::guess,
                             threads,
                             first_of(threads),
                             {"the address registers stand out in " + name(first_of(threads))}};
    }

    Task<> compare_addresses() {
        if (!fault_.address) co_return;
        const bool is_intact = co_await read_instruction(*fault_.address);
        const backend::Access access = inquest_.access.value_or(backend::Access());
        if (access.address.empty()) co_return;
        const std::vector<mi::Command> read{mi::commands::evaluate(access.address)};
        const std::vector<std::vector<link::Reply>> replies = co_await read_in_each(debugger_, kernel_, lanes_, read);
        LaneValues addresses;
        for (std::size_t index = 0; index < lanes_.size(); ++index) {
            const std::optional<Wide> address = whole_number_in(replies[index].front().record.results["value"].text());
            if (!address) co_return;
            addresses[flat(lanes_[index])] = *address;
        }

        IndexSet bad = threads_where(addresses, [&access](Wide address) { return address % access.size != 0; });
        std::string flaw = fmt::format("which is not a multiple of {}", access.size);
        if (fault_.kind != backend::Fault::Kind::misaligned) {
            bad = co_await find_unreadable(addresses, access.space);
            const bool is_null = access.space != backend::MemorySpace::shared && !bad.empty() &&
                                 addresses.at(first_of(bad)) < null_reach;
            flaw = is_null ? "which comes from a null pointer" : "where the debugger finds no memory either";
        }
        // In a dump that left the memory out, no address can be read.
        const bool may_lack_memory =
            debugger_.run().is_core_dump() && fault_.kind != backend::Fault::Kind::misaligned && bad == inquest_.active;
        if (!is_intact || bad.empty() || may_lack_memory) guess_from(addresses, bad);
        if (is_intact && !bad.empty() && inquest_.culprits.threads.empty())
            accuse(bad, addresses.at(first_of(bad)), flaw, !may_lack_memory);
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

    Task<std::map<std::string, std::map<std::uint64_t, std::string>>> read_variables(int frame) {
        std::vector<debugger::Selection::Visit> visits;
        for (const backend::GpuThread& lane : lanes_)
            visits.push_back({.thread = lane,
                              .frame = frame,
                              .of_frame = {mi::commands::list_variables(mi::commands::Values::simple)}});
        const debugger::Context style{.forbids_calls = true};
        const std::vector<debugger::Selection::Visited> results =
            co_await debugger_.selection().visit(std::move(visits), style);
        std::map<std::string, std::map<std::uint64_t, std::string>> texts;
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
                                                   stack_[level].function, texts.at(first_of(far.threads)),
                                                   name(first_of(far.threads)), usual->second, name(usual->first)),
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
