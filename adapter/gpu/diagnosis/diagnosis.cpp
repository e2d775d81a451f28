#include "gpu/diagnosis/diagnosis.hpp"

#include <fmt/format.h>

#include <array>

#include "gpu/diagnosis/faults/fault.hpp"
#include "gpu/diagnosis/hangs/hang.hpp"
#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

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

Task<Diagnosis> diagnose_alarm(debugger::Debugger& debugger, debugger::Stop stop) {
    Diagnosis diagnosis{.kind = Diagnosis::Kind::fault, .text = stop.explanation, .name = stop.summary};
    diagnosis.thread = std::get<backend::GpuThread>(stop.thread);
    diagnosis.kernel = co_await kernel_of(debugger, diagnosis.thread);
    diagnosis.source = stop.line;
    diagnosis.function = stop.function;
    const std::uint64_t thread = flatten(diagnosis.thread.thread, diagnosis.kernel.block_dim);
    diagnosis.culprits = {.confidence = Culprits::Confidence::certain, .likeliest = thread};
    diagnosis.culprits.threads.add(thread);
    co_return diagnosis;
}

}  // namespace

std::string_view to_string(Culprits::Confidence confidence) {
    return std::array<std::string_view, 3>{"unknown", "guess", "certain"}.at(static_cast<std::size_t>(confidence));
}

std::string Diagnosis::full_text() const {
    return outcome_of_continuing.empty() ? text : text + "\nIf you continue, " + outcome_of_continuing;
}

Task<Diagnosis> diagnose(debugger::Debugger& debugger, debugger::Stop& stop, std::optional<std::string> earlier_look) {
    if (const std::optional<backend::ApiError> error = debugger.api_error())
        co_return co_await diagnose_api_error(debugger, *error, stop.thread);
    if (stop.is_alarm && stop.reason == debugger::StopReason::exception && !stop.is_fault_without_thread)
        co_return co_await diagnose_alarm(debugger, stop);
    if (stop.is_fault_without_thread) {
        Diagnosis alone{.kind = Diagnosis::Kind::fault, .text = stop.explanation, .name = stop.summary};
        alone.source = stop.line;
        alone.function = stop.function;
        alone.has_warp_exited = !stop.is_alarm;
        alone.has_thread = false;
        co_return alone;
    }
    const auto* const focus = std::get_if<backend::GpuThread>(&stop.thread);
    if (focus != nullptr && !debugger.fault() && debugger.run().is_core_dump())
        co_await look_for_unreported_fault(debugger, *focus);
    if (const std::optional<backend::Fault> fault = debugger.fault())
        co_return co_await diagnose_fault(debugger, *fault);
    Diagnosis diagnosis = co_await diagnose_hang(debugger);
    if (earlier_look)
        stop.movement = *earlier_look == diagnosis.fingerprint ? debugger::Movement::none : debugger::Movement::some;
    if (diagnosis.kind == Diagnosis::Kind::wait) conclude_hang(diagnosis, stop.movement);
    if (diagnosis.kind == Diagnosis::Kind::nothing)
        diagnosis.text = "No GPU fault has stopped the program, and no thread is seen to wait for another.";
    co_return diagnosis;
}

}  // namespace gpudap::gpu
