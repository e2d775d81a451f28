#include <algorithm>
#include <array>
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "debugger/breakpoints/watchable.hpp"
#include "gpu/alarms/watched_elements.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::BreakpointSpec;
using Group = session::BreakpointGroup;

/// The GPU's filters are settings, and no breakpoints.
struct GpuFilter {
    const char* name;
    const char* label;
    bool debugger::ExceptionFilters::* setting;
};
constexpr std::array<GpuFilter, 3> gpu_filters{{
    {"gpu-api", "GPU: on a failed API call or launch", &debugger::ExceptionFilters::api_errors},
    {"gpu-nan", "GPU: where a NaN is made", &debugger::ExceptionFilters::nans},
    {"gpu-inf", "GPU: on an overflow or a division by zero", &debugger::ExceptionFilters::infinities},
}};

const GpuFilter* find_gpu_filter(std::string_view name) {
    const auto* const found = std::ranges::find(gpu_filters, name, &GpuFilter::name);
    return found != gpu_filters.end() ? found : nullptr;
}

BreakpointSpec with_options(BreakpointSpec spec, const protocol::BreakpointOptions& options) {
    return session::with_options(std::move(spec), {options.condition, options.hit_condition, options.log_message});
}

Task<protocol::BreakpointsResponse> replace(Adapter& adapter, Group::Kind kind, std::vector<BreakpointSpec> specs,
                                            std::string_view path = "") {
    Group group{kind, std::string(path)};
    const std::vector<debugger::BreakpointStatus> statuses =
        co_await adapter.session().breakpoints().replace(std::move(group), std::move(specs));
    protocol::BreakpointsResponse response;
    for (const debugger::BreakpointStatus& status : statuses) response.breakpoints.push_back(adapter.describe(status));
    co_return response;
}

mi::commands::Access access_named(const std::string& name) {
    using mi::commands::Access;
    if (name == "write") return Access::write;
    return name == "read" ? Access::read : Access::any;
}

}  // namespace

Task<protocol::BreakpointsResponse> set_breakpoints(Adapter& adapter, protocol::SetBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    for (const auto& item : arguments.breakpoints) {
        const mi::SourceLine place{arguments.path, adapter.client().from_client_line(item.line)};
        if (place.line < 1) throw Error(ErrorId::invalid_request, "A breakpoint's 'line' is 0, but lines start at 1.");
        specs.push_back(with_options({place}, item.options));
    }
    adapter.session().sources().paths().learn(arguments.path);
    co_return co_await replace(adapter, Group::Kind::file, std::move(specs), arguments.path);
}

Task<protocol::BreakpointsResponse> set_function_breakpoints(Adapter& adapter,
                                                             protocol::SetFunctionBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    for (const auto& item : arguments.breakpoints) {
        specs.push_back(with_options({debugger::FunctionName{item.name}}, item.options));
        if (mi::trim(item.name).empty()) specs.back().refusal = "Give the name of a function.";
    }
    co_return co_await replace(adapter, Group::Kind::functions, std::move(specs));
}

Task<protocol::BreakpointsResponse> set_instruction_breakpoints(
    Adapter& adapter, protocol::SetInstructionBreakpointsArguments arguments) {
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
    co_return co_await replace(adapter, Group::Kind::instructions, std::move(specs));
}

Task<protocol::BreakpointsResponse> set_data_breakpoints(Adapter& adapter,
                                                         protocol::SetDataBreakpointsArguments arguments) {
    std::vector<BreakpointSpec> specs;
    specs.reserve(arguments.breakpoints.size());
    for (const auto& item : arguments.breakpoints) {
        BreakpointSpec spec{debugger::WatchedData{item.data_id, access_named(item.access)}};
        if (std::optional<debugger::WatchedGpuData> on_gpu = debugger::WatchedGpuData::from_id(item.data_id)) {
            on_gpu->access = access_named(item.access);
            spec.place = std::move(*on_gpu);
        }
        specs.push_back(with_options(std::move(spec), item.options));
    }
    co_return co_await replace(adapter, Group::Kind::data, std::move(specs));
}

Task<protocol::DataBreakpointInfoResponse> data_breakpoint_info(Adapter& adapter,
                                                                protocol::DataBreakpointInfoArguments arguments) {
    debugger::Context context = adapter.context(arguments.frame);
    std::string path = arguments.name;
    if (arguments.container != protocol::VariablesReference{}) {
        Container container = adapter.handles().containers.at(arguments.container);
        context = context_of(container);
        const debugger::Variable variable = co_await find_variable(adapter, container, arguments.name);
        path = variable.path;
    }
    protocol::DataBreakpointInfoResponse response{.description = path};
    try {
        debugger::Debugger& debugger = adapter.debuggee().debugger();
        const std::optional<std::string> on_host = co_await debugger::watchable_expression(debugger, context, path);
        response.data_id = on_host.value_or("");
        if (on_host) co_return response;
        const gpu::BufferName name{path};
        const debugger::WatchedGpuData data = co_await gpu::find_watched_data(debugger, context, name);
        response.data_id = data.to_id();
    } catch (const Error& error) {
        response.description = error.what();
    }
    co_return response;
}

std::vector<protocol::ExceptionFilter> exception_filters() {
    const std::string condition = "A regular expression for the exception's type";
    std::vector<protocol::ExceptionFilter> filters{{"throw", "C++: on throw", condition},
                                                   {"catch", "C++: on catch", condition}};
    for (const GpuFilter& filter : gpu_filters) filters.push_back({filter.name, filter.label});
    return filters;
}

Task<protocol::BreakpointsResponse> set_exception_breakpoints(Adapter& adapter,
                                                              protocol::SetExceptionBreakpointsArguments arguments) {
    using mi::commands::ExceptionEvent;
    std::vector<BreakpointSpec> specs;
    debugger::ExceptionFilters settings;
    for (const auto& [filter, condition] : arguments.filters) {
        if (const GpuFilter* const on_gpu = find_gpu_filter(filter)) {
            settings.*on_gpu->setting = true;
            continue;
        }
        const ExceptionEvent event = filter == "catch" ? ExceptionEvent::caught : ExceptionEvent::thrown;
        specs.push_back({debugger::CppException{event, std::string(mi::trim(condition))}});
        if (filter != "throw" && filter != "catch")
            specs.back().refusal = "There is no exception filter '" + filter + "'.";
    }
    adapter.session().set_exception_filters(settings);
    protocol::BreakpointsResponse response = co_await replace(adapter, Group::Kind::exceptions, std::move(specs));
    for (std::size_t index = 0; index < arguments.filters.size(); ++index) {
        const auto& [filter, condition] = arguments.filters[index];
        if (find_gpu_filter(filter) != nullptr)
            response.breakpoints.insert(response.breakpoints.begin() + static_cast<std::ptrdiff_t>(index),
                                        {.verified = true});
    }
    co_return response;
}

Task<protocol::BreakpointLocationsResponse> breakpoint_locations(Adapter& adapter,
                                                                 protocol::BreakpointLocationsArguments arguments) {
    protocol::BreakpointLocationsResponse response;
    if (adapter.find_debuggee() == nullptr) co_return response;
    const Client& client = adapter.client();
    const std::string file = co_await adapter.debuggee().debugger().bindings().debugger_spelling(arguments.path);
    const std::vector<int> lines = co_await adapter.debuggee().debugger().symbols().lines_with_code(
        file, std::max(client.from_client_line(arguments.first_line), 1), client.from_client_line(arguments.last_line),
        adapter.activity().work());
    for (const int line : lines) response.lines.push_back(client.to_client_line(line));
    co_return response;
}

}  // namespace gpudap::dap::handlers
