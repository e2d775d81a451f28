#include <utility>

#include "dap/handlers/handlers.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::BreakpointSpec;

BreakpointSpec with_options(BreakpointSpec spec, const protocol::BreakpointOptions& options) {
    spec.condition = mi::trim(options.condition);
    // Ignoring these would stop the program where the user did not ask for it.
    if (!options.hit_condition.empty()) spec.refusal = "Hit counts are not supported. Use a condition.";
    if (!options.log_message.empty()) spec.refusal = "Logpoints are not supported.";
    return spec;
}

Task<protocol::BreakpointsResponse> replace(Session& session, std::string group, std::vector<BreakpointSpec> specs) {
    const std::vector<debugger::BreakpointStatus> statuses =
        co_await session.breakpoints().replace(std::move(group), std::move(specs));
    protocol::BreakpointsResponse response;
    for (const debugger::BreakpointStatus& status : statuses)
        response.breakpoints.push_back(session.reporter().describe(status));
    co_return response;
}

}  // namespace

Task<protocol::BreakpointsResponse> set_breakpoints(Session& session, protocol::SetBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    for (const auto& item : arguments.breakpoints) {
        const mi::SourceLine place{arguments.path, session.client().from_client_line(item.line)};
        if (place.line < 1) throw Error(ErrorId::invalid_request, "A breakpoint's 'line' is 0, but lines start at 1.");
        specs.push_back(with_options({place}, item.options));
    }
    co_return co_await replace(session, "file " + arguments.path, std::move(specs));
}

Task<protocol::BreakpointsResponse> set_function_breakpoints(Session& session,
                                                             protocol::SetFunctionBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    for (const auto& item : arguments.breakpoints) {
        specs.push_back(with_options({debugger::FunctionName{item.name}}, item.options));
        if (mi::trim(item.name).empty()) specs.back().refusal = "Give the name of a function.";
    }
    co_return co_await replace(session, "functions", std::move(specs));
}

// Some clients send this with no filters, whether or not any were offered.
Task<protocol::EmptyResponse> set_exception_breakpoints(Session& /*session*/,
                                                        protocol::SetExceptionBreakpointsArguments arguments) {
    if (!arguments.filters.empty()) {
        throw Error(ErrorId::unsupported, "There is no exception filter '" + arguments.filters.front() + "'.");
    }
    co_return {};
}

}  // namespace gpudap::dap::handlers
