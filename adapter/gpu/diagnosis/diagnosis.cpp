#include "gpu/diagnosis/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/diagnosis/barriers.hpp"
#include "gpu/diagnosis/culprit.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

using FaultKind = backend::Fault::Kind;

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

void place_fault(const backend::Toolchain& toolchain, const backend::Fault& fault, const std::vector<mi::Frame>& stack,
                 Diagnosis& diagnosis) {
    if (!fault.source || toolchain.is_toolkit_source(fault.source->file)) {
        const auto own = toolchain.first_users_frame(stack);
        if (own != stack.end()) diagnosis.frame = own->level;
        diagnosis.source = own != stack.end() ? own->source : std::nullopt;
        diagnosis.function = own != stack.end() ? own->function : fault.function;
        return;
    }
    mi::SourceLine source = *fault.source;
    diagnosis.function = fault.function;
    for (const mi::Frame& frame : stack) {
        // The debugger gives the fault's file as the compiler was given it.
        if (!frame.source || base_name(frame.source->file) != base_name(source.file)) continue;
        source.file = frame.source->file;
        // A template's name comes with its return type, and any name may come with its namespace.
        if (!diagnosis.frame && !frame.function.empty() && fault.function.ends_with(frame.function))
            diagnosis.frame = frame.level;
    }
    diagnosis.source = source;
}

std::string describe_deed(const backend::Fault& fault, const std::optional<backend::Access>& access) {
    std::string deed = "A memory access";
    if (access) deed = fmt::format("A {} of {}", access->writes ? "write" : "read", count_of(access->size, "byte"));
    switch (fault.kind) {
        case FaultKind::illegal_address: return deed + " went to an address where there is no memory";
        case FaultKind::out_of_range:
            return deed + " went outside the block's shared memory, or the thread's local memory";
        case FaultKind::misaligned: return deed + " used an address that is not a multiple of its size";
        case FaultKind::failed_assert: return "An assert failed";
        case FaultKind::stack_overflow: return "A thread ran out of stack";
        case FaultKind::other: break;
    }
    return "The GPU raised an exception";
}

std::string describe_culprits(const Diagnosis& diagnosis, std::string_view how_to_name_culprit) {
    const Culprits& culprits = diagnosis.culprits;
    const std::string block = "block " + mi::to_string(diagnosis.thread.block);
    const std::string evidence = fmt::to_string(fmt::join(culprits.evidence, "; "));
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

Task<Diagnosis> diagnose_api_error(debugger::Debugger& debugger, backend::ApiError error, debugger::AnyThread caller) {
    Diagnosis diagnosis{.kind = Diagnosis::Kind::api_error, .name = error.code};
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(caller, 1);
    if (const auto own = debugger.backend().toolchain().first_users_frame(stack.frames); own != stack.frames.end()) {
        diagnosis.source = own->source;
        diagnosis.function = own->function;
        diagnosis.frame = own->level;
    }
    diagnosis.text = fmt::format("{} failed with {}{}{}.", error.call, error.code,
                                 error.meaning.empty() ? "" : " (" + error.meaning + ")",
                                 diagnosis.source ? ", at " + to_string(CodePlace{diagnosis.source}) : "");
    if (!error.reason.empty()) diagnosis.text += "\nThe driver says: " + error.reason;
    if (!diagnosis.source) diagnosis.text += "\nThere is no source line: build with -g for that.";
    diagnosis.outcome_of_continuing = "the call returns that error to the program.";
    co_return diagnosis;
}

/// An old debugger gives a fault's address and line, but not its function.
Task<std::string> function_at(debugger::Debugger& debugger, std::uint64_t address) {
    try {
        std::vector<std::uint64_t> addresses{address};
        const auto symbols = co_await debugger.symbols().symbols_at(std::move(addresses));
        co_return symbols[0].function.substr(0, symbols[0].function.find('('));
    } catch (const Error&) {
        co_return std::string();
    }
}

Task<Diagnosis> diagnose_fault(debugger::Debugger& debugger, backend::Fault fault) {
    Diagnosis diagnosis{.kind = Diagnosis::Kind::fault, .name = fault.name, .thread = fault.thread};
    diagnosis.kernel = co_await kernel_of(debugger, fault.thread);
    if (fault.function.empty() && fault.source && fault.address)
        fault.function = co_await function_at(debugger, *fault.address);
    const debugger::AnyThread reported = fault.thread;
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(reported, 1);
    const backend::Toolchain& toolchain = debugger.backend().toolchain();
    place_fault(toolchain, fault, stack.frames, diagnosis);
    const CulpritEvidence found = co_await find_culprit(debugger, fault, diagnosis.kernel, stack.frames);
    diagnosis.culprits = found.culprits;
    diagnosis.active = found.active;
    if (found.culprits.likeliest)
        diagnosis.thread.thread = unflatten(*found.culprits.likeliest, diagnosis.kernel.block_dim);

    const std::string function = diagnosis.function.empty() ? diagnosis.kernel.name : diagnosis.function;
    std::string& text = diagnosis.text;
    text = fmt::format("{} ({}), in {}{}.\nThe kernel is {}<<<{}, {}>>>.\n{}", describe_deed(fault, found.access),
                       fault.name, function, diagnosis.source ? " at " + to_string(CodePlace{diagnosis.source}) : "",
                       diagnosis.kernel.name, mi::to_string(diagnosis.kernel.grid_dim),
                       mi::to_string(diagnosis.kernel.block_dim),
                       describe_culprits(diagnosis, toolchain.how_to_name_culprit()));
    if (!diagnosis.source) text.append("\nThere is no source line: ").append(toolchain.how_to_get_lines());
    if (fault.kind == FaultKind::failed_assert && diagnosis.frame == 0)
        text += "\nIn optimised code, that line may be just past the assert, whose own message gives the true one.";
    if (const std::string_view advice = toolchain.how_to_avoid(fault); !advice.empty())
        text.append("\n").append(advice);
    if (fault.address && !stack.frames.empty() && stack.frames.front().address != fault.address &&
        (stack.frames.front().source != diagnosis.source || diagnosis.frame != 0))
        text += "\nThe warp has run on a little since, so its variables may have changed.";
    if (!debugger.run().is_core_dump())
        diagnosis.outcome_of_continuing = debugger.backend().stops().outcome_of_continuing(fault);
    co_return diagnosis;
}

}  // namespace

std::string_view to_string(Culprits::Confidence confidence) {
    return std::array<std::string_view, 3>{"unknown", "guess", "certain"}.at(static_cast<std::size_t>(confidence));
}

std::string Diagnosis::full_text() const {
    return outcome_of_continuing.empty() ? text : text + "\nIf you continue, " + outcome_of_continuing;
}

Task<Diagnosis> diagnose(debugger::Debugger& debugger, debugger::AnyThread stopped) {
    if (const std::optional<backend::ApiError> error = debugger.api_error())
        co_return co_await diagnose_api_error(debugger, *error, stopped);
    if (const std::optional<backend::Fault> fault = debugger.fault())
        co_return co_await diagnose_fault(debugger, *fault);
    Diagnosis diagnosis = co_await diagnose_barriers(debugger);
    if (diagnosis.text.empty())
        diagnosis.text =
            "No GPU fault has stopped the program, and no thread is seen to wait for another at a barrier.";
    co_return diagnosis;
}

}  // namespace gpudap::gpu
