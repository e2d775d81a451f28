#include <utility>

#include "dap/handlers/handlers.hpp"
#include "dap/routes.hpp"

namespace gpudap::dap::handlers {

using protocol::EmptyResponse;

Task<protocol::Capabilities> initialize(Session& session, protocol::InitializeArguments arguments) {
    session.initialize(arguments);
    co_return capabilities();
}

Task<EmptyResponse> launch(Session& session, LaunchConfig config) {
    co_await session.launch(std::move(config));
    co_return {};
}

Task<EmptyResponse> attach(Session& session, LaunchConfig config) {
    config.target.attaches = true;
    co_return co_await launch(session, std::move(config));
}

Task<EmptyResponse> configuration_done(Session& session, protocol::NoArguments /*arguments*/) {
    co_await session.finish_configuration();
    co_return {};
}

Task<EmptyResponse> restart(Session& session, RestartArguments arguments) {
    co_await session.restart(std::move(arguments.config));
    co_return {};
}

Task<EmptyResponse> terminate(Session& session, protocol::NoArguments /*arguments*/) {
    session.terminate();
    co_return {};
}

Task<EmptyResponse> disconnect(Session& session, protocol::DisconnectArguments arguments) {
    co_await session.shut_down(arguments.ends_program);
    co_return {};
}

Task<EmptyResponse> cancel(Session& session, protocol::CancelArguments arguments) {
    if (session.activity().is(arguments.request)) session.activity().cancel();
    if (arguments.request == SearchReporter::progress_id && session.has_debugger() && session.search().is_active())
        session.debugger().run().pause();
    co_return {};
}

}  // namespace gpudap::dap::handlers
