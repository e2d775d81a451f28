#include "dap/handlers/handlers.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::MotionKind;
using protocol::EmptyResponse;

Task<EmptyResponse> step(Adapter& adapter, MotionKind motion, protocol::ThreadId thread) {
    co_await adapter.debuggee().step(motion, adapter.thread(thread));
    co_return {};
}

}  // namespace

// All threads continue together, so it does not matter which one is named.
Task<protocol::ContinueResponse> proceed(Adapter& adapter, protocol::ThreadArguments /*arguments*/) {
    co_await adapter.debuggee().proceed();
    co_return {};
}

// An editor does not notice the `continue` that an extension sends.
Task<EmptyResponse> proceed_with_event(Adapter& adapter, protocol::NoArguments /*arguments*/) {
    co_await adapter.debuggee().proceed(false);
    co_return {};
}

Task<EmptyResponse> next(Adapter& adapter, protocol::ThreadArguments arguments) {
    return step(adapter, arguments.by_instruction ? MotionKind::instruction_over : MotionKind::step_over,
                arguments.thread);
}

Task<EmptyResponse> step_in(Adapter& adapter, protocol::ThreadArguments arguments) {
    return step(adapter, arguments.by_instruction ? MotionKind::instruction_into : MotionKind::step_into,
                arguments.thread);
}

Task<EmptyResponse> step_out(Adapter& adapter, protocol::ThreadArguments arguments) {
    return step(adapter, MotionKind::step_out, arguments.thread);
}

Task<EmptyResponse> pause(Adapter& adapter, protocol::NoArguments /*arguments*/) {
    if (!adapter.session().pause_children()) adapter.debuggee().pause();
    co_return {};
}

Task<protocol::ExceptionInfoResponse> exception_info(Adapter& adapter, protocol::ThreadArguments /*arguments*/) {
    const protocol::StoppedEvent& stop = adapter.last_stop();
    if (stop.reason != "exception") throw Error(ErrorId::wrong_state, "The program has not stopped for an exception.");
    if (adapter.client().focuses_exception_popups() && adapter.have_gpu_threads_changed_since_stop())
        throw Error(ErrorId::wrong_state,
                    "The GPU focus has moved since the exception. Use 'gpu why' to see it again.");
    protocol::ExceptionInfoResponse response{stop.description, stop.text.empty() ? stop.description : stop.text};
    // An editor shows this under the line of whichever thread it has open.
    const std::optional<gpu::Diagnosis>& diagnosis = adapter.debuggee().diagnosis();
    if (diagnosis && diagnosis->kind == gpu::Diagnosis::Kind::fault &&
        adapter.debuggee().threads().focus().thread() != diagnosis->thread)
        response.description.insert(
            0, "The focus has moved. The stop was in " + gpu::describe_position(diagnosis->thread) + ".\n");
    co_return response;
}

}  // namespace gpudap::dap::handlers
