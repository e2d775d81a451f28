#include "gpu/diagnosis/faults/other_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "debugger/values/value_text.hpp"
#include "gpu/diagnosis/faults/culprit.hpp"
#include "gpu/diagnosis/faults/fault_place.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/views/outline.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

/// Listing a warp's lanes takes a quarter of a millisecond, and examining it up to fifty.
constexpr std::uint64_t most_warps_listed = 1024;
constexpr std::size_t most_warps_examined = 32;
constexpr std::size_t most_lines_named = 4;

/// No lane is marked for a trap. But a thread that only a trap leads to has run it.
Task<std::vector<backend::RaisedFault>> find_traps(debugger::Debugger& debugger, backend::Fault fault,
                                                   backend::Kernel kernel) {
    std::vector<backend::RaisedFault> trapped;
    const debugger::AnyThread viewer = fault.thread;
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(viewer, 1);
    if (stack.frames.empty()) co_return trapped;
    const debugger::CodePoint point = co_await debugger.code().at(viewer, stack.frames.front().address.value_or(0));
    const std::vector<backend::WarpLanes> warps = co_await debugger.warps(kernel);
    for (const backend::WarpLanes& warp : warps) {
        const std::size_t index = point.code->index_of(warp.address.value_or(0)).value_or(0);
        const auto is_trap = [&](std::size_t from) {
            return from == index || point.code->operation(from).kind == backend::Operation::Kind::traps;
        };
        if (index > 0 && is_trap(index - 1) && std::ranges::all_of(point.code->predecessors(index), is_trap))
            trapped.push_back({fault.kind,
                               fault.name,
                               {kernel.device, kernel.id, warp.block, warp.member},
                               warp.address.value_or(0)});
    }
    co_return trapped;
}

std::string describe_lines(const std::vector<PlaceGroup>& lines, const backend::Kernel& kernel, bool is_certain) {
    std::string text;
    for (std::size_t index = 0; index < std::min(lines.size(), most_lines_named); ++index) {
        const Outline outline = outline_of(lines[index], kernel);
        text += fmt::format("\nOther warps have faulted too, at {}{}: {}.", outline.name,
                            is_certain ? "" : ", as a guess in", outline.value);
    }
    return text;
}

}  // namespace

Task<RaisedFaults> find_raised_faults(debugger::Debugger& debugger, backend::Kernel kernel, backend::GpuThread first) {
    RaisedFaults found;
    std::vector<backend::WarpLanes> warps;
    try {
        warps = co_await debugger.warps(kernel);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    // Warps that have faulted alike tend to halt at one address, so their blocks are looked into first.
    std::optional<std::uint64_t> address;
    for (const backend::WarpLanes& warp : warps) {
        if (share_a_warp({kernel.device, kernel.id, warp.block, warp.member}, first, kernel)) address = warp.address;
    }
    std::vector<Dim3> blocks{first.block};
    std::set<std::uint64_t> seen{flatten(first.block, kernel.grid_dim)};
    for (const bool wants_same_address : {true, false}) {
        for (const backend::WarpLanes& warp : warps) {
            if ((warp.address == address) == wants_same_address &&
                seen.insert(flatten(warp.block, kernel.grid_dim)).second)
                blocks.push_back(warp.block);
        }
    }
    const std::uint64_t warps_per_block = (volume(kernel.block_dim) + kernel.warp_size - 1) / kernel.warp_size;
    blocks.resize(std::min<std::size_t>(blocks.size(), most_warps_listed / warps_per_block));
    found.blocks_left_out = seen.size() - blocks.size();
    found.threads = co_await debugger.raised_faults(kernel, std::move(blocks));
    co_return found;
}

Task<std::optional<std::uint64_t>> fault_address_in(debugger::Debugger& debugger, backend::GpuThread thread) {
    const std::string expression = debugger.backend().instructions().fault_address();
    if (expression.empty()) co_return std::nullopt;
    const debugger::Context context{thread};
    const link::Reply reply = co_await debugger.selection().read(context, mi::commands::evaluate(expression));
    if (reply.failed()) co_return std::nullopt;
    co_return debugger::address_in(reply.record.results["value"].text()).value_or(0);
}

Task<std::string> examine_other_warps(debugger::Debugger& debugger, backend::Fault fault, RaisedFaults raised,
                                      Diagnosis& diagnosis) {
    const backend::Kernel kernel = diagnosis.kernel;
    if (fault.kind == backend::Fault::Kind::trap) {
        raised.threads = co_await find_traps(debugger, fault, kernel);
        raised.blocks_left_out = 0;
    }
    std::map<WarpAt, backend::RaisedFault> warps;
    for (const backend::RaisedFault& each : raised.threads) {
        if (!share_a_warp(each.thread, fault.thread, kernel))
            warps.try_emplace({each.thread, each.address, kernel}, each);
    }
    std::vector<backend::ThreadRun> runs;
    std::size_t examined = 0;
    bool is_certain = true;
    for (const auto& [warp, each] : warps) {
        if (examined == most_warps_examined) break;
        ++examined;
        backend::Fault other{each.kind, each.name, each.thread};
        const std::optional<std::uint64_t> address = co_await fault_address_in(debugger, each.thread);
        const debugger::AnyThread viewer = each.thread;
        if (address.value_or(0) != 0) other.address = address;
        if (other.address) other.source = co_await debugger.code().line_at(viewer, address.value_or(0));
        if (other.address == fault.address) other.function = fault.function;
        const FaultPlace place = co_await place_fault(debugger, other, false);
        const CulpritEvidence found = co_await find_culprit(debugger, other, kernel, place.stack);
        diagnosis.placements.emplace(warp, Placement{place.shown.source, place.rewind});
        is_certain = is_certain && found.culprits.confidence == Culprits::Confidence::certain;
        const IndexSet threads = found.culprits.threads.empty() ? found.active : found.culprits.threads;
        for (const IndexSet::Range& range : threads.ranges()) {
            backend::ThreadRun& run = runs.emplace_back(backend::ThreadRun{
                each.thread, each.thread, each.address, range.last - range.first + 1, place.shown.source});
            run.first.thread = unflatten(range.first, kernel.block_dim);
            run.last.thread = unflatten(range.last, kernel.block_dim);
        }
    }
    diagnosis.other_faults = co_await gather_runs(debugger, kernel, runs);
    std::string text = describe_lines(diagnosis.other_faults, kernel, is_certain);
    if (warps.size() > examined) text += fmt::format("\nSo have {}.", count_of(warps.size() - examined, "more warp"));
    if (raised.blocks_left_out > 0 && !raised.threads.empty())
        text +=
            fmt::format("\nThe GPU is full, so {} not searched for other faults.",
                        count_of(raised.blocks_left_out, "block") + (raised.blocks_left_out == 1 ? " was" : " were"));
    co_return text;
}

}  // namespace gpudap::gpu
