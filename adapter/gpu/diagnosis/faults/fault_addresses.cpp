#include "gpu/diagnosis/faults/fault_addresses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "debugger/code/register_tracing.hpp"
#include "gpu/diagnosis/faults/outliers.hpp"
#include "gpu/threads/geometry.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

/// Where a whole function cannot be read, the code is followed for so many instructions after the fault.
constexpr std::uint64_t longest_drift_followed = 256;
/// An address below this is a null pointer with an offset.
constexpr Wide null_reach = 0x10000;

class AddressComparison {
public:
    AddressComparison(debugger::Debugger& debugger, FaultedWarp warp, CulpritEvidence& found)
        : debugger_(debugger), warp_(std::move(warp)), found_(found) {}

    Task<> run(std::uint64_t faulting) {
        co_await read_instruction(faulting);
        const backend::Access access = found_.access.value_or(backend::Access());
        if (access.address.empty()) co_return;
        LaneValues addresses = co_await read_in_lanes(address_);
        if (!guard_.empty()) {
            const LaneValues guards = co_await read_in_lanes(guard_);
            has_same_lanes_ = has_same_lanes_ && !guards.empty();
            std::erase_if(addresses, [&guards](const auto& entry) {
                return guards.contains(entry.first) && guards.at(entry.first) == 0;
            });
        }
        if (addresses.empty()) co_return;

        const bool is_misaligned = warp_.fault.kind == backend::Fault::Kind::misaligned;
        IndexSet bad = threads_where(addresses, [&access](Wide address) { return address % access.size != 0; });
        if (!is_misaligned) bad = co_await find_unreadable(addresses, access.space);
        // In a dump that left the memory out, no address can be read.
        const bool may_lack_memory = debugger_.run().is_core_dump() && !is_misaligned && bad.size() == addresses.size();
        const bool is_sure = is_intact_ && has_same_lanes_ && !bad.empty() && !may_lack_memory;
        IndexSet threads = is_sure ? bad : stand_out(addresses, bad);
        const bool are_few = !is_sure && !threads.empty();
        if (threads.empty() && is_intact_ && has_same_lanes_) threads = bad;
        if (threads.empty()) co_return;

        const std::uint64_t first = first_of(threads);
        found_.culprits = {is_sure ? Culprits::Confidence::certain : Culprits::Confidence::guess, threads, first};
        const std::string name = name_in_block(first, warp_.kernel);
        std::vector<std::string>& evidence = found_.culprits.evidence;
        if (!is_intact_) {
            evidence.push_back("the address registers stand out in " + name);
            co_return;
        }
        const auto address = static_cast<std::uint64_t>(addresses.at(first));
        std::string flaw = "where the debugger finds no memory either";
        if (may_lack_memory || !bad.contains(first))
            flaw = are_few ? "far from those of the other lanes" : "which the dump does not hold";
        if (access.space != backend::MemorySpace::shared && access.space != backend::MemorySpace::local &&
            address < null_reach)
            flaw = "which comes from a null pointer";
        if (is_misaligned && bad.contains(first)) flaw = fmt::format("which is not a multiple of {}", access.size);
        evidence.push_back(fmt::format("{} used the address {:#x}, {}", name, address, flaw));
        if (threads == found_.active && threads.size() > 1) evidence.emplace_back("the whole warp did the like");
    }

private:
    std::uint64_t flat(const backend::GpuThread& thread) const {
        return flatten(thread.thread, warp_.kernel.block_dim);
    }

    Task<> read_instruction(std::uint64_t faulting) {
        const backend::Instructions& instructions = debugger_.backend().instructions();
        const std::uint64_t drift = (warp_.address - faulting) / instructions.instruction_size();
        const bool is_near = drift > 0 && drift <= longest_drift_followed;
        const debugger::AnyThread viewer = warp_.fault.thread;
        const debugger::CodePoint point =
            co_await debugger_.code().at_or_near(viewer, faulting, 0, is_near ? drift : 1);
        if (!point.index) co_return;
        const debugger::CodePaths& code = *point.code;
        const std::size_t index = *point.index;
        found_.access = instructions.access_of(code.code()[index].text);
        if (!found_.access) co_return;
        address_ = found_.access->address;

        debugger::CodePaths::Indices since;
        const std::optional<std::size_t> now = code.index_of(warp_.address);
        const bool is_excerpt = is_near && !now && index + drift == code.code().size();
        for (std::size_t each = index; is_excerpt && each < code.code().size(); ++each) since.insert(each);
        if (now) since = code.between({index}, *now, false);
        if (since.empty()) co_return;
        const auto is_unchanged = [&](const std::string& name, std::size_t reader) {
            return !code.is_written_in(name, since) &&
                   (reader == index || !code.is_written_in(name, code.between({reader}, index, false)));
        };
        const std::optional<std::string> address =
            debugger::from_present_registers(code, address_, index, is_unchanged);
        const std::optional<std::string> guard =
            debugger::from_present_registers(code, code.operation(index).guard, index, is_unchanged);
        const auto has = [&](backend::Operation::Kind kind) {
            return std::ranges::any_of(since, [&](std::size_t each) { return code.operation(each).kind == kind; });
        };
        using Kind = backend::Operation::Kind;
        is_intact_ = address && !has(Kind::calls) && !has(Kind::unknown);
        has_same_lanes_ = guard && !has(Kind::jumps) && !has(Kind::reconverges);
        if (is_intact_) address_ = address.value_or("");
        guard_ = guard.value_or("");
    }

    /// The result is empty unless every lane has a value.
    Task<LaneValues> read_in_lanes(std::string expression) {
        const std::vector<mi::Command> read{mi::commands::evaluate(expression)};
        const std::vector<std::vector<link::Reply>> replies =
            co_await read_in_each(debugger_, warp_.kernel, warp_.lanes, read);
        LaneValues values;
        for (std::size_t index = 0; index < replies.size(); ++index) {
            const std::optional<Wide> value = whole_number_in(replies[index].front().record.results["value"].text());
            if (!value) co_return LaneValues();
            values[flat(warp_.lanes[index])] = static_cast<std::uint64_t>(*value);
        }
        co_return values;
    }

    /// Finds the threads whose addresses the debugger cannot read either.
    Task<IndexSet> find_unreadable(LaneValues addresses, backend::MemorySpace space) {
        Threads lanes = warp_.lanes;
        std::erase_if(lanes, [&](const backend::GpuThread& lane) { return !addresses.contains(flat(lane)); });
        std::vector<debugger::Selection::Visit> visits;
        for (const backend::GpuThread& lane : lanes) {
            const auto address = static_cast<std::uint64_t>(addresses.at(flat(lane)));
            visits.push_back(
                {.thread = lane, .of_frame = {debugger_.backend().memory().read_memory(space, address, 1)}});
        }
        const debugger::Context plain;
        const std::vector<debugger::Selection::Visited> results =
            co_await debugger_.selection().visit(std::move(visits), plain);
        IndexSet unreadable;
        for (std::size_t index = 0; index < results.size(); ++index) {
            if (results[index].resident && results[index].replies.front().failed()) unreadable.add(flat(lanes[index]));
        }
        co_return unreadable;
    }

    /// Registers that may have been overwritten tell something only if few stand out.
    static IndexSet stand_out(LaneValues addresses, const IndexSet& bad) {
        const auto is_blank = [](const auto& entry) { return entry.second < null_reach; };
        // Lanes that took another branch have never set them.
        if (std::ranges::count_if(addresses, is_blank) * 2 > std::ssize(addresses)) std::erase_if(addresses, is_blank);
        IndexSet threads;
        for (const auto& [thread, address] : addresses) {
            if (bad.contains(thread)) threads.add(thread);
        }
        return threads.empty() || threads.size() * 2 > addresses.size() ? find_outliers(addresses).threads : threads;
    }

    debugger::Debugger& debugger_;
    FaultedWarp warp_;
    CulpritEvidence& found_;
    /// These are expressions on the present registers.
    std::string address_;
    std::string guard_;
    /// The expression still gives the address that a lane used.
    bool is_intact_ = false;
    /// The lanes that are active now and meet the guard are those that ran the instruction.
    bool has_same_lanes_ = false;
};

}  // namespace

Task<std::optional<backend::Access>> access_at_fault(debugger::Debugger& debugger, backend::Fault fault) {
    if (!fault.address) co_return std::nullopt;
    const debugger::AnyThread viewer = fault.thread;
    const debugger::CodePoint point = co_await debugger.code().at_or_near(viewer, *fault.address, 0, 1);
    if (!point.index) co_return std::nullopt;
    co_return debugger.backend().instructions().access_of(point.code->code()[*point.index].text);
}

Task<> compare_addresses(debugger::Debugger& debugger, FaultedWarp warp, CulpritEvidence& found) {
    const std::optional<std::uint64_t> faulting = warp.fault.address;
    AddressComparison comparison(debugger, std::move(warp), found);
    if (faulting) co_await comparison.run(*faulting);
}

}  // namespace gpudap::gpu
