#include "dap/handlers/handlers.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::Motion;
using protocol::EmptyResponse;

Task<EmptyResponse> step(Session& session, Motion motion, protocol::ThreadId thread) {
    co_await session.debugger().run().resume(motion, session.thread(thread));
    co_return {};
}

}  // namespace

// All threads continue together, so it does not matter which one is named.
Task<protocol::ContinueResponse> proceed(Session& session, protocol::ThreadArguments /*arguments*/) {
    co_await session.debugger().run().resume(Motion::proceed, session.current_thread());
    co_return {};
}

Task<EmptyResponse> next(Session& session, protocol::ThreadArguments arguments) {
    return step(session, arguments.by_instruction ? Motion::instruction_over : Motion::step_over, arguments.thread);
}

Task<EmptyResponse> step_in(Session& session, protocol::ThreadArguments arguments) {
    return step(session, arguments.by_instruction ? Motion::instruction_into : Motion::step_into, arguments.thread);
}

Task<EmptyResponse> step_out(Session& session, protocol::ThreadArguments arguments) {
    return step(session, Motion::step_out, arguments.thread);
}

Task<EmptyResponse> pause(Session& session, protocol::NoArguments /*arguments*/) {
    debugger::RunControl& run = session.debugger().run();
    // A pause that crosses a stop has got what it wanted.
    if (!run.is_running()) run.require_stop();
    run.pause();
    co_return {};
}

Task<protocol::ExceptionInfoResponse> exception_info(Session& session, protocol::ThreadArguments /*arguments*/) {
    const protocol::StoppedEvent& stop = session.reporter().last_stop();
    if (stop.reason != "exception") throw Error(ErrorId::wrong_state, "The program has not stopped for an exception.");
    protocol::ExceptionInfoResponse response{stop.description, stop.text.empty() ? stop.description : stop.text};
    // An editor shows this under the line of whichever thread it has open.
    const std::optional<gpu::Diagnosis>& diagnosis = session.reporter().diagnosis();
    if (diagnosis && diagnosis->kind == gpu::Diagnosis::Kind::fault && session.focus().thread() != diagnosis->thread)
        response.description.insert(
            0, "The focus has moved. The stop was in " + gpu::describe_position(diagnosis->thread) + ".\n");
    co_return response;
}

}  // namespace gpudap::dap::handlers
