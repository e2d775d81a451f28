#include "protocol/requests/lifecycle.hpp"

#include <charconv>

#include "../encoding.hpp"

namespace gpudap::protocol {

NoArguments NoArguments::decode(const Field& arguments) {
    if (arguments.present() && !arguments.is_object()) arguments.reject("an object");
    return {};
}

InitializeArguments InitializeArguments::decode(const Field& arguments) {
    if (arguments["pathFormat"].string_or("path") != "path") arguments["pathFormat"].reject(R"("path")");
    return {.client_id = arguments["clientID"].string_or(""),
            .lines_start_at_1 = arguments["linesStartAt1"].boolean_or(true),
            .columns_start_at_1 = arguments["columnsStartAt1"].boolean_or(true),
            .supports_invalidated_event = arguments["supportsInvalidatedEvent"].boolean_or(false),
            .supports_progress = arguments["supportsProgressReporting"].boolean_or(false),
            .supports_run_in_terminal = arguments["supportsRunInTerminalRequest"].boolean_or(false),
            .supports_start_debugging = arguments["supportsStartDebuggingRequest"].boolean_or(false)};
}

DisconnectArguments DisconnectArguments::decode(const Field& arguments) {
    const Field ends = arguments["terminateDebuggee"];
    return {ends.present() ? std::optional(ends.boolean()) : std::nullopt};
}

CancelArguments CancelArguments::decode(const Field& arguments) {
    if (arguments["requestId"].present()) return {arguments["requestId"].integer()};
    const std::string progress = arguments["progressId"].string_or("");
    CancelArguments decoded{-1};
    std::from_chars(progress.data(), progress.data() + progress.size(), decoded.request);
    return decoded;
}

Json encode(const EmptyResponse& /*response*/) {
    return nullptr;
}

Json encode(const Capabilities& response) {
    Json body = Json::object();
    for (const std::string& name : response.supported) body[name] = true;
    for (const ExceptionFilter& filter : response.exception_filters) {
        body["exceptionBreakpointFilters"].push_back({{"filter", filter.id},
                                                      {"label", filter.label},
                                                      {"supportsCondition", !filter.condition_description.empty()},
                                                      {"conditionDescription", filter.condition_description}});
    }
    return body;
}

Json encode(const RunInTerminalRequest& request) {
    const Json arguments = {{"kind", request.external ? "external" : "integrated"},
                            {"title", request.title},
                            {"cwd", request.directory},
                            {"args", request.command}};
    return {{"type", "request"}, {"command", "runInTerminal"}, {"arguments", arguments}};
}

Json encode_start_debugging(const Json& configuration) {
    const Json arguments = {{"request", "attach"}, {"configuration", configuration}};
    return {{"type", "request"}, {"command", "startDebugging"}, {"arguments", arguments}};
}

}  // namespace gpudap::protocol
