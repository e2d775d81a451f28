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
    if (config.target.core_file.empty() && config.replay.empty()) {
        throw Error(ErrorId::launch_failed,
                    "Attaching to a running program is not supported. 'attach' takes "
                    "'coreFile' or 'replay'; to run a program, use 'launch'.");
    }
    co_return co_await launch(session, std::move(config));
}

Task<EmptyResponse> configuration_done(Session& session, protocol::NoArguments /*arguments*/) {
    co_await session.finish_configuration();
    co_return {};
}

Task<EmptyResponse> disconnect(Session& session, protocol::NoArguments /*arguments*/) {
    co_await session.shut_down();
    co_return {};
}

}  // namespace gpudap::dap::handlers
