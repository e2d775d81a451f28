#include "session/stop_diagnosis.hpp"

#include <string>
#include <variant>

#include "base/error.hpp"
#include "gpu/threads/focus.hpp"
#include "session/launch_site.hpp"

namespace gpudap::session {
namespace {

// A debugger moves to the GPU by itself only at a pause by SIGINT, if at all.
Task<> move_pause_to_gpu(debugger::Debugger& debugger, debugger::Stop& stop) {
    const bool stays_on_host = stop.signal.name == "SIGSTOP" || (debugger.backend().stops().pauses_on_host() &&
                                                                 std::holds_alternative<mi::ThreadId>(stop.thread));
    const bool may_have_kernels = debugger.has_gpu() && !debugger.run().is_core_dump();
    if (stop.reason != debugger::StopReason::pause || !stays_on_host || !may_have_kernels) co_return;
    try {
        const std::optional<backend::GpuThread> first = co_await gpu::first_resident_thread(debugger);
        if (first) stop.thread = *first;
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded)
            stop.explain(std::string("The GPU could not be examined: ") + error.what());
    }
}

}  // namespace

Task<std::optional<gpu::Diagnosis>> diagnose_stop(debugger::Debugger& debugger, debugger::Stop& stop,
                                                  std::optional<std::string> earlier_look) {
    using Kind = gpu::Diagnosis::Kind;
    co_await move_pause_to_gpu(debugger, stop);
    // A pause that explains itself has cut short a search, and that is why the GPU stands still.
    const bool may_hang = stop.reason == debugger::StopReason::pause &&
                          (stop.explanation.empty() || stop.movement != debugger::Movement::unknown);
    const bool on_gpu = std::holds_alternative<backend::GpuThread>(stop.thread);
    const bool has_failed = stop.reason == debugger::StopReason::exception || debugger.run().is_core_dump();
    const bool is_fault = has_failed && (on_gpu ? debugger.fault() || stop.is_alarm : debugger.api_error().has_value());
    if (!is_fault && !(may_hang && on_gpu)) co_return std::nullopt;
    try {
        gpu::Diagnosis found = co_await gpu::diagnose(debugger, stop, std::move(earlier_look));
        co_await add_launch_site(debugger, found);
        if (found.kind == Kind::nothing) co_return std::nullopt;
        stop.explanation = found.full_text();
        if (found.kind == Kind::wait) co_return found;
        if (found.kind == Kind::fault) stop.thread = found.thread;
        stop.reason = debugger::StopReason::exception;
        stop.summary = found.name;
        co_return found;
    } catch (const Error& error) {
        // In a replay, the stop already carries the explanation that the recorded user saw.
        if (error.id() != ErrorId::not_recorded && is_fault)
            stop.explain(std::string("It could not be examined further: ") + error.what());
    }
    co_return std::nullopt;
}

}  // namespace gpudap::session
