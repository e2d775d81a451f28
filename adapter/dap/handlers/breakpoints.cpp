#include <algorithm>
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "debugger/breakpoints/watchable.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::BreakpointSpec;

constexpr const char* api_filter = "gpu-api";

BreakpointSpec with_options(BreakpointSpec spec, const protocol::BreakpointOptions& options) {
    spec.condition = mi::trim(options.condition);
    spec.refusal = debugger::refusal_of_condition(spec.condition);
    try {
        spec.hits = debugger::HitCondition::parse(options.hit_condition);
        spec.log_message = debugger::parse_log_message(options.log_message);
    } catch (const Error& error) {
        spec.refusal = error.what();
    }
    return spec;
}

/// An address is checked and a watch is set from a host thread, and gdbserver changes nothing in a running program.
Task<> halt_for_change(debugger::Debugger& debugger, bool needs_host_thread) {
    co_await debugger.run().hold();
    const auto& threads = debugger.host_threads().names();
    if (!needs_host_thread || threads.empty()) co_return;
    const debugger::Context host{threads.begin()->first};
    try {
        co_await debugger.selection().select(host);
    } catch (const Error&) {
        // Each breakpoint then fails with its own reason.
        co_return;
    }
}

Task<protocol::BreakpointsResponse> replace(Session& session, std::string group, std::vector<BreakpointSpec> specs,
                                            bool by_address = false) {
    const bool halts = session.has_debugger() && (by_address || !session.debugger().target().remote.empty());
    if (halts) co_await halt_for_change(session.debugger(), by_address && !specs.empty());
    std::vector<debugger::BreakpointStatus> statuses;
    try {
        statuses = co_await session.breakpoints().replace(std::move(group), std::move(specs));
    } catch (const Error&) {
        if (halts) session.debugger().run().release();
        throw;
    }
    if (halts) session.debugger().run().release();
    protocol::BreakpointsResponse response;
    for (const debugger::BreakpointStatus& status : statuses)
        response.breakpoints.push_back(session.reporter().describe(status));
    co_return response;
}

mi::commands::Access access_named(const std::string& name) {
    using mi::commands::Access;
    if (name == "write") return Access::write;
    return name == "read" ? Access::read : Access::any;
}

}  // namespace

Task<protocol::BreakpointsResponse> set_breakpoints(Session& session, protocol::SetBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    for (const auto& item : arguments.breakpoints) {
        const mi::SourceLine place{arguments.path, session.client().from_client_line(item.line)};
        if (place.line < 1) throw Error(ErrorId::invalid_request, "A breakpoint's 'line' is 0, but lines start at 1.");
        specs.push_back(with_options({place}, item.options));
    }
    session.sources().paths().learn(arguments.path);
    co_return co_await replace(session, debugger::Breakpoints::group_of_file(arguments.path), std::move(specs));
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

Task<protocol::BreakpointsResponse> set_instruction_breakpoints(
    Session& session, protocol::SetInstructionBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    for (const auto& item : arguments.breakpoints) {
        BreakpointSpec spec = with_options({debugger::CodeAddress{}}, item.options);
        try {
            spec.place = debugger::CodeAddress{debugger::parse_memory_place(item.reference).address +
                                               static_cast<std::uint64_t>(item.offset)};
        } catch (const Error& error) {
            spec.refusal = error.what();
        }
        specs.push_back(std::move(spec));
    }
    co_return co_await replace(session, "instructions", std::move(specs), true);
}

Task<protocol::BreakpointsResponse> set_data_breakpoints(Session& session,
                                                         protocol::SetDataBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    specs.reserve(arguments.breakpoints.size());
    for (const auto& item : arguments.breakpoints)
        specs.push_back(with_options({debugger::WatchedData{item.data_id, access_named(item.access)}}, item.options));
    co_return co_await replace(session, "data", std::move(specs), true);
}

Task<protocol::DataBreakpointInfoResponse> data_breakpoint_info(Session& session,
                                                                protocol::DataBreakpointInfoArguments arguments) {
    debugger::Context context = session.context(arguments.frame);
    std::string path = arguments.name;
    if (arguments.container != protocol::VariablesReference{}) {
        Container container = session.handles().containers.at(arguments.container);
        context = context_of(container);
        const debugger::Variable variable = co_await find_variable(session, container, arguments.name);
        path = variable.path;
    }
    protocol::DataBreakpointInfoResponse response{.description = path};
    try {
        response.data_id = co_await debugger::watchable_expression(session.debugger(), context, path);
    } catch (const Error& error) {
        response.description = error.what();
    }
    co_return response;
}

std::vector<protocol::ExceptionFilter> exception_filters() {
    const std::string condition = "A regular expression for the exception's type";
    return {{"throw", "C++: on throw", condition},
            {"catch", "C++: on catch", condition},
            {api_filter, "GPU: on a failed API call or launch"}};
}

Task<protocol::BreakpointsResponse> set_exception_breakpoints(Session& session,
                                                              protocol::SetExceptionBreakpointsArguments arguments) {
    using mi::commands::ExceptionEvent;
    std::vector<BreakpointSpec> specs;
    for (const auto& [filter, condition] : arguments.filters) {
        if (filter == api_filter) continue;
        const ExceptionEvent event = filter == "catch" ? ExceptionEvent::caught : ExceptionEvent::thrown;
        specs.push_back({debugger::CppException{event, std::string(mi::trim(condition))}});
        if (filter != "throw" && filter != "catch")
            specs.back().refusal = "There is no exception filter '" + filter + "'.";
    }
    session.stop_at_api_errors(specs.size() < arguments.filters.size());
    protocol::BreakpointsResponse response = co_await replace(session, "exceptions", std::move(specs));
    // It is a setting of the debugger's, and no breakpoint.
    for (std::size_t index = 0; index < arguments.filters.size(); ++index) {
        const auto& [filter, condition] = arguments.filters[index];
        if (filter == api_filter)
            response.breakpoints.insert(response.breakpoints.begin() + static_cast<std::ptrdiff_t>(index),
                                        {.verified = true});
    }
    co_return response;
}

Task<protocol::BreakpointLocationsResponse> breakpoint_locations(Session& session,
                                                                 protocol::BreakpointLocationsArguments arguments) {
    protocol::BreakpointLocationsResponse response;
    if (!session.has_debugger()) co_return response;
    const Client& client = session.client();
    const std::string file = co_await session.breakpoints().debugger_spelling(arguments.path);
    const std::vector<int> lines = co_await session.debugger().symbols().lines_with_code(
        file, std::max(client.from_client_line(arguments.first_line), 1), client.from_client_line(arguments.last_line),
        session.activity().work());
    for (const int line : lines) response.lines.push_back(client.to_client_line(line));
    co_return response;
}

}  // namespace gpudap::dap::handlers
