#include "gpu/diagnosis/faults/fault.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "backend/short_names.hpp"
#include "gpu/diagnosis/faults/culprit.hpp"
#include "gpu/diagnosis/faults/fault_place.hpp"
#include "gpu/diagnosis/faults/other_faults.hpp"
#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

using FaultKind = backend::Fault::Kind;

constexpr std::size_t most_inlined_calls_named = 6;

std::string describe_deed(const backend::Stops& stops, const backend::Fault& fault,
                          const std::optional<backend::Access>& access) {
    std::string deed = "A memory access";
    if (access) deed = fmt::format("A {} of {}", access->writes ? "write" : "read", count_of(access->size, "byte"));
    switch (fault.kind) {
        case FaultKind::illegal_address: return deed + " went to an address where there is no memory";
        case FaultKind::out_of_range:
            return deed + " went outside the block's shared memory, or the thread's local memory";
        case FaultKind::misaligned: return deed + " used an address that is not a multiple of its size";
        case FaultKind::failed_assert: return "An assert failed";
        case FaultKind::trap: return "The kernel ended itself with a trap";
        case FaultKind::stack_overflow: return "A thread ran out of stack";
        case FaultKind::other: break;
    }
    return std::string(stops.meaning_of(fault).empty() ? "The GPU raised an exception" : stops.meaning_of(fault));
}

std::string describe_culprits(const Diagnosis& diagnosis, std::string_view how_to_name_culprit) {
    const Culprits& culprits = diagnosis.culprits;
    const std::string block = "block " + mi::to_string(diagnosis.thread.block);
    const std::string evidence = fmt::to_string(fmt::join(culprits.evidence, "; "));
    if (diagnosis.has_warp_exited)
        return fmt::format("Its warp has exited since, so the thread at fault is not known. {}", how_to_name_culprit);
    if (culprits.confidence == Culprits::Confidence::unknown) {
        return fmt::format("It was in warp {} of {}, where no thread stands out{}.{}{}",
                           warp_of(diagnosis.thread.thread, diagnosis.kernel), block,
                           evidence.empty() ? "" : ": " + evidence, how_to_name_culprit.empty() ? "" : " ",
                           how_to_name_culprit);
    }
    return fmt::format("{}: {} {}{}{}.",
                       culprits.confidence == Culprits::Confidence::certain ? "At fault" : "At fault, as a guess",
                       block, culprits.threads.describe("thread", diagnosis.kernel.block_dim),
                       evidence.empty() ? "" : ". Evidence: ", evidence);
}

std::string describe_frame(const mi::Frame& frame) {
    return backend::short_function_name(frame.function) +
           (frame.source ? " at " + to_string(CodePlace{frame.source}) : "");
}

std::string describe_inlining(const FaultPlace& place) {
    std::vector<std::string> calls;
    for (const mi::Frame& frame : place.frames) {
        if (frame.address == place.shown.address && frame.level == place.shown.level)
            calls.push_back(describe_frame(frame));
    }
    if (calls.size() < 2) return {};
    const bool is_long = calls.size() > most_inlined_calls_named;
    if (is_long)
        calls.erase(calls.begin() + (most_inlined_calls_named / 2), calls.end() - (most_inlined_calls_named / 2));
    if (is_long) calls.insert(calls.begin() + (most_inlined_calls_named / 2), "further calls");
    return fmt::format("\nThe code is that of {}.", fmt::join(calls, ", inlined into "));
}

std::string describe_assert(const FailedAssert& failed) {
    const std::string place = failed.source ? fmt::format(" at {}:{}", failed.source->file, failed.source->line) : "";
    if (failed.expressions.empty()) return place.empty() ? "" : "\nThe assert is" + place + ".";
    return fmt::format("\nThe assert{} is: {}", place, fmt::join(failed.expressions, ", or else: "));
}

Task<> step_back_to_access(debugger::Debugger& debugger, backend::Fault& fault) {
    const debugger::Context viewer{fault.thread};
    Work work;
    const std::vector<mi::Instruction> before =
        co_await debugger.disassembler().around(viewer, fault.address.value_or(0), -1, 1, work);
    if (!debugger.backend().instructions().access_of(before.front().text)) co_return;
    fault.address = before.front().address;
    if (before.front().source) fault.source = before.front().source;
}

/// If the warp at fault is gone, the debugger moves to any other, which may have faulted too.
Task<bool> find_faulting_warp(debugger::Debugger& debugger, const RaisedFaults& raised, backend::Fault& fault) {
    if (!fault.address) co_return true;
    const std::optional<std::uint64_t> own = co_await fault_address_in(debugger, fault.thread);
    if (own != 0) co_return true;
    if (!raised.threads.empty()) fault.thread = raised.threads.front().thread;
    co_return !raised.threads.empty();
}

}  // namespace

Task<> look_for_unreported_fault(debugger::Debugger& debugger, backend::GpuThread focus) {
    const backend::Kernel kernel = co_await kernel_of(debugger, focus);
    std::vector<Dim3> blocks{focus.block};
    const std::vector<backend::RaisedFault> raised = co_await debugger.raised_faults(kernel, std::move(blocks));
    if (!raised.empty()) debugger.note_fault({raised.front().kind, raised.front().name, raised.front().thread});
}

Task<Diagnosis> diagnose_fault(debugger::Debugger& debugger, backend::Fault fault) {
    Diagnosis diagnosis{.kind = Diagnosis::Kind::fault, .name = fault.name};
    diagnosis.kernel = co_await kernel_of(debugger, fault.thread);
    const backend::Kernel kernel = diagnosis.kernel;
    if (fault.may_be_one_past) co_await step_back_to_access(debugger, fault);
    RaisedFaults raised = co_await find_raised_faults(debugger, kernel, fault.thread);
    const bool is_resident = co_await find_faulting_warp(debugger, raised, fault);
    diagnosis.has_warp_exited = !is_resident;
    // A fault may have left no thread, and so no kernel.
    diagnosis.has_thread = is_resident || !kernel.name.empty();
    diagnosis.thread = fault.thread;

    const FaultPlace place = co_await place_fault(debugger, fault, diagnosis.has_warp_exited);
    diagnosis.source = place.shown.source ? place.shown.source : place.failed_assert.source;
    diagnosis.function = place.shown.function;
    if (place.returned_frames.empty()) diagnosis.frame = place.shown.level;
    diagnosis.returned_frames = place.returned_frames;
    diagnosis.failed_assert = place.failed_assert;
    const CulpritEvidence found = co_await find_culprit(debugger, fault, kernel, place.stack);
    diagnosis.culprits = found.culprits;
    diagnosis.active = found.active;
    if (found.culprits.likeliest) diagnosis.thread.thread = unflatten(*found.culprits.likeliest, kernel.block_dim);
    const std::optional<std::uint64_t> now = place.warps_address;
    if (now)
        diagnosis.placements.emplace(WarpAt(fault.thread, *now, kernel), Placement{diagnosis.source, place.rewind});

    const backend::Toolchain& toolchain = debugger.backend().toolchain();
    // With no lines, the innermost function may be one of the toolkit's helpers.
    const mi::Frame shown{.function = place.shown.source ? diagnosis.function : kernel.name,
                          .source = diagnosis.source};
    std::string& text = diagnosis.text;
    text = fmt::format("{} ({}), in {}.{}{}\nThe kernel is {}<<<{}, {}>>>.\n{}",
                       describe_deed(debugger.backend().stops(), fault, found.access), fault.name,
                       describe_frame(shown), describe_assert(place.failed_assert), describe_inlining(place),
                       kernel.name, mi::to_string(kernel.grid_dim), mi::to_string(kernel.block_dim),
                       describe_culprits(diagnosis, toolchain.how_to_name_culprit()));
    const std::string others = co_await examine_other_warps(debugger, fault, std::move(raised), diagnosis);
    text += others;
    if (!place.shown.source)
        text.append(diagnosis.source ? "\nThere is no other source line: " : "\nThere is no source line: ")
            .append(toolchain.how_to_get_lines(kernel.name));
    if (const std::string_view advice = toolchain.how_to_avoid(fault); !advice.empty())
        text.append("\n").append(advice);
    if (fault.address && now && now != fault.address &&
        (place.stack.front().source != diagnosis.source || diagnosis.frame != 0))
        text += "\nThe warp has run on a little since, so its variables may have changed.";
    if (!debugger.run().is_core_dump())
        diagnosis.outcome_of_continuing = debugger.backend().stops().outcome_of_continuing(fault);
    co_return diagnosis;
}

}  // namespace gpudap::gpu
