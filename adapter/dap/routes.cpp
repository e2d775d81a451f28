#include "dap/routes.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "dap/handlers/handlers.hpp"

namespace gpudap::dap {
namespace {

template <typename Response, typename Arguments>
Task<protocol::Json> run_handler(Task<Response> (*handler)(Session&, Arguments), Session& session,
                                 Arguments arguments) {
    const Response response = co_await handler(session, std::move(arguments));
    co_return encode(response);
}

template <typename Response, typename Arguments>
Arguments decode_for(Task<Response> (* /*handler*/)(Session&, Arguments), const protocol::Field& arguments) {
    return Arguments::decode(arguments);
}

template <auto handler>
Task<protocol::Json> typed(Session& session, const protocol::Field& arguments) {
    return run_handler(handler, session, decode_for(handler, arguments));
}

const std::vector<Route>& routes() {
    namespace on = handlers;
    constexpr bool may_resume = true;
    static const std::vector<Route> table{
        {"initialize", When::in_turn, typed<on::initialize>},
        {"launch", When::in_turn, typed<on::launch>, {}, may_resume},
        {"attach", When::in_turn, typed<on::attach>, {}, may_resume},
        {"configurationDone",
         When::in_turn,
         typed<on::configuration_done>,
         {"supportsConfigurationDoneRequest"},
         may_resume},
        {"disconnect", When::at_once, typed<on::disconnect>},
        {"setBreakpoints", When::in_turn, typed<on::set_breakpoints>, {"supportsConditionalBreakpoints"}},
        {"setFunctionBreakpoints", When::in_turn, typed<on::set_function_breakpoints>, {"supportsFunctionBreakpoints"}},
        {"setExceptionBreakpoints", When::in_turn, typed<on::set_exception_breakpoints>},
        {"continue", When::at_a_stop, typed<on::proceed>, {}, may_resume},
        {"next", When::at_a_stop, typed<on::next>, {}, may_resume},
        {"stepIn", When::at_a_stop, typed<on::step_in>, {}, may_resume},
        {"stepOut", When::at_a_stop, typed<on::step_out>, {}, may_resume},
        {"pause", When::at_once, typed<on::pause>},
        {"threads", When::in_turn, typed<on::threads>},
        {"stackTrace", When::at_a_stop, typed<on::stack_trace>, {"supportsDelayedStackTraceLoading"}},
        {"source", When::in_turn, typed<on::source>},
        {"scopes", When::at_a_stop, typed<on::scopes>},
        {"variables", When::in_turn, typed<on::variables>},
        {"evaluate", When::in_turn, typed<on::evaluate>, {"supportsEvaluateForHovers"}, may_resume},
    };
    return table;
}

}  // namespace

const Route* find_route(std::string_view command) {
    const auto found = std::ranges::find(routes(), command, &Route::command);
    return found != routes().end() ? &*found : nullptr;
}

protocol::Capabilities capabilities() {
    protocol::Capabilities all;
    for (const Route& route : routes())
        all.supported.insert(all.supported.end(), route.capabilities.begin(), route.capabilities.end());
    return all;
}

}  // namespace gpudap::dap
