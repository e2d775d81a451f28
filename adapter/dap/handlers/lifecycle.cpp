#include <utility>

#include "dap/handlers/handlers.hpp"
#include "dap/routes.hpp"

namespace gpudap::dap::handlers {

using protocol::EmptyResponse;

RestartArguments RestartArguments::decode(const json::Field& arguments) {
    const json::Field latest = arguments["arguments"];
    return {latest.present() ? std::optional(session::LaunchConfig::decode(latest)) : std::nullopt};
}

Task<protocol::Capabilities> initialize(Adapter& adapter, protocol::InitializeArguments arguments) {
    adapter.initialize(arguments);
    co_return capabilities();
}

Task<EmptyResponse> launch(Adapter& adapter, session::LaunchConfig config) {
    co_await adapter.session().launch(std::move(config));
    co_return {};
}

Task<EmptyResponse> attach(Adapter& adapter, session::LaunchConfig config) {
    config.target.attaches = true;
    co_return co_await launch(adapter, std::move(config));
}

Task<EmptyResponse> configuration_done(Adapter& adapter, protocol::NoArguments /*arguments*/) {
    co_await adapter.session().start();
    co_return {};
}

Task<EmptyResponse> restart(Adapter& adapter, RestartArguments arguments) {
    co_await adapter.session().restart(std::move(arguments.config));
    co_return {};
}

Task<EmptyResponse> terminate(Adapter& adapter, protocol::NoArguments /*arguments*/) {
    adapter.session().terminate();
    co_return {};
}

Task<EmptyResponse> disconnect(Adapter& adapter, protocol::DisconnectArguments arguments) {
    co_await adapter.session().shut_down(arguments.ends_program);
    co_return {};
}

Task<EmptyResponse> cancel(Adapter& adapter, protocol::CancelArguments arguments) {
    if (adapter.activity().is(arguments.request)) adapter.activity().cancel();
    session::Debuggee* const debuggee = adapter.find_debuggee();
    if (arguments.request == SearchProgress::progress_id && debuggee != nullptr) debuggee->pause_search();
    co_return {};
}

}  // namespace gpudap::dap::handlers
