#include "dap/routes.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "dap/handlers/handlers.hpp"

namespace gpudap::dap {
namespace {

template <typename Response, typename Arguments>
Task<json::Json> run_handler(Task<Response> (*handler)(Adapter&, Arguments), Adapter& adapter, Arguments arguments) {
    const Response response = co_await handler(adapter, std::move(arguments));
    co_return encode(response);
}

template <typename Response, typename Arguments>
Arguments decode_for(Task<Response> (* /*handler*/)(Adapter&, Arguments), const json::Field& arguments) {
    return Arguments::decode(arguments);
}

template <auto handler>
Task<json::Json> typed(Adapter& adapter, const json::Field& arguments) {
    return run_handler(handler, adapter, decode_for(handler, arguments));
}

constexpr std::string_view gpu_prefix = "gpu/";
constexpr std::array<std::string_view, 15> gpu_requests{
    "gpu/why",     "gpu/focus", "gpu/goto",  "gpu/next",   "gpu/previous", "gpu/pin",  "gpu/unpin", "gpu/where",
    "gpu/kernels", "gpu/warps", "gpu/lanes", "gpu/across", "gpu/dump",     "gpu/find", "gpu/watch"};

std::vector<Route> with_gpu_requests(std::vector<Route> table) {
    for (const std::string_view command : gpu_requests) {
        table.push_back({command, When::at_a_stop, [command](Adapter& adapter, const json::Field& arguments) {
                             return handlers::gpu_request(adapter, command.substr(gpu_prefix.size()), arguments);
                         }});
        table.back().may_resume = command == "gpu/goto";
    }
    table.push_back({"gpu/memory", When::at_a_stop, handlers::gpu_memory});
    return table;
}

const std::vector<Route>& routes() {
    namespace on = handlers;
    constexpr bool may_resume = true;
    static const std::vector<Route> table = with_gpu_requests({
        {"initialize", When::in_turn, typed<on::initialize>},
        {"launch", When::in_turn, typed<on::launch>, {}, may_resume},
        {"attach", When::in_turn, typed<on::attach>, {}, may_resume},
        {"configurationDone",
         When::in_turn,
         typed<on::configuration_done>,
         {"supportsConfigurationDoneRequest"},
         may_resume},
        {"restart", When::in_turn, typed<on::restart>, {"supportsRestartRequest"}, may_resume},
        {"terminate", When::at_once, typed<on::terminate>, {"supportsTerminateRequest"}},
        {"disconnect", When::at_once, typed<on::disconnect>, {"supportTerminateDebuggee"}},
        {"cancel", When::at_once, typed<on::cancel>, {"supportsCancelRequest"}},
        {"setBreakpoints",
         When::in_turn,
         typed<on::set_breakpoints>,
         {"supportsConditionalBreakpoints", "supportsHitConditionalBreakpoints", "supportsLogPoints"}},
        {"setFunctionBreakpoints", When::in_turn, typed<on::set_function_breakpoints>, {"supportsFunctionBreakpoints"}},
        {"setInstructionBreakpoints",
         When::in_turn,
         typed<on::set_instruction_breakpoints>,
         {"supportsInstructionBreakpoints"}},
        {"setDataBreakpoints", When::in_turn, typed<on::set_data_breakpoints>, {"supportsDataBreakpoints"}},
        {"dataBreakpointInfo", When::at_a_stop, typed<on::data_breakpoint_info>},
        {"setExceptionBreakpoints",
         When::in_turn,
         typed<on::set_exception_breakpoints>,
         {"supportsExceptionFilterOptions"}},
        {"breakpointLocations", When::in_turn, typed<on::breakpoint_locations>, {"supportsBreakpointLocationsRequest"}},
        {"continue", When::at_a_stop, typed<on::proceed>, {}, may_resume},
        {"gpu/continue", When::at_a_stop, typed<on::proceed_with_event>, {}, may_resume},
        {"next", When::at_a_stop, typed<on::next>, {"supportsSteppingGranularity"}, may_resume},
        {"stepIn", When::at_a_stop, typed<on::step_in>, {}, may_resume},
        {"stepOut", When::at_a_stop, typed<on::step_out>, {}, may_resume},
        {"pause", When::at_once, typed<on::pause>},
        {"threads", When::in_turn, typed<on::threads>},
        {"stackTrace", When::at_a_stop, typed<on::stack_trace>, {"supportsDelayedStackTraceLoading"}},
        {"exceptionInfo", When::at_a_stop, typed<on::exception_info>, {"supportsExceptionInfoRequest"}},
        {"source", When::in_turn, typed<on::source>},
        {"loadedSources", When::in_turn, typed<on::loaded_sources>, {"supportsLoadedSourcesRequest"}},
        {"modules", When::in_turn, typed<on::modules>, {"supportsModulesRequest"}},
        {"scopes", When::at_a_stop, typed<on::scopes>},
        {"variables", When::in_turn, typed<on::variables>, {"supportsValueFormattingOptions"}},
        {"setVariable", When::at_a_stop, typed<on::set_variable>, {"supportsSetVariable"}},
        {"setExpression", When::at_a_stop, typed<on::set_expression>, {"supportsSetExpression"}},
        {"evaluate", When::in_turn, typed<on::evaluate>, {"supportsEvaluateForHovers"}, may_resume},
        {"completions", When::in_turn, typed<on::completions>, {"supportsCompletionsRequest"}},
        {"readMemory", When::at_a_stop, typed<on::read_memory>, {"supportsReadMemoryRequest"}},
        {"writeMemory", When::at_a_stop, typed<on::write_memory>, {"supportsWriteMemoryRequest"}},
        {"disassemble", When::at_a_stop, typed<on::disassemble>, {"supportsDisassembleRequest"}},
    });
    return table;
}

}  // namespace

const Route* find_route(std::string_view command) {
    const auto found = std::ranges::find(routes(), command, &Route::command);
    return found != routes().end() ? &*found : nullptr;
}

protocol::Capabilities capabilities() {
    protocol::Capabilities all{.exception_filters = handlers::exception_filters()};
    for (const Route& route : routes())
        all.supported.insert(all.supported.end(), route.capabilities.begin(), route.capabilities.end());
    return all;
}

}  // namespace gpudap::dap
