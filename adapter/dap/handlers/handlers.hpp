// Each request has one function, and routes.cpp says when it may run.
#pragma once

#include "base/task.hpp"
#include "dap/adapter.hpp"
#include "protocol/requests.hpp"
#include "session/launch/launch_config.hpp"

namespace gpudap::dap::handlers {

struct RestartArguments {
    /// This is missing if the configuration has not changed.
    std::optional<session::LaunchConfig> config;

    static RestartArguments decode(const json::Field& arguments);
};

// lifecycle.cpp
Task<protocol::Capabilities> initialize(Adapter& adapter, protocol::InitializeArguments arguments);
Task<protocol::EmptyResponse> launch(Adapter& adapter, session::LaunchConfig config);
Task<protocol::EmptyResponse> attach(Adapter& adapter, session::LaunchConfig config);
Task<protocol::EmptyResponse> configuration_done(Adapter& adapter, protocol::NoArguments arguments);
Task<protocol::EmptyResponse> restart(Adapter& adapter, RestartArguments arguments);
Task<protocol::EmptyResponse> terminate(Adapter& adapter, protocol::NoArguments arguments);
Task<protocol::EmptyResponse> disconnect(Adapter& adapter, protocol::DisconnectArguments arguments);
Task<protocol::EmptyResponse> cancel(Adapter& adapter, protocol::CancelArguments arguments);

// breakpoints.cpp
Task<protocol::BreakpointsResponse> set_breakpoints(Adapter& adapter, protocol::SetBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_function_breakpoints(Adapter& adapter,
                                                             protocol::SetFunctionBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_instruction_breakpoints(Adapter& adapter,
                                                                protocol::SetInstructionBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_data_breakpoints(Adapter& adapter,
                                                         protocol::SetDataBreakpointsArguments arguments);
Task<protocol::DataBreakpointInfoResponse> data_breakpoint_info(Adapter& adapter,
                                                                protocol::DataBreakpointInfoArguments arguments);
Task<protocol::BreakpointsResponse> set_exception_breakpoints(Adapter& adapter,
                                                              protocol::SetExceptionBreakpointsArguments arguments);
std::vector<protocol::ExceptionFilter> exception_filters();
Task<protocol::BreakpointLocationsResponse> breakpoint_locations(Adapter& adapter,
                                                                 protocol::BreakpointLocationsArguments arguments);

// execution.cpp
Task<protocol::ContinueResponse> proceed(Adapter& adapter, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> proceed_with_event(Adapter& adapter, protocol::NoArguments arguments);
Task<protocol::EmptyResponse> next(Adapter& adapter, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> step_in(Adapter& adapter, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> step_out(Adapter& adapter, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> pause(Adapter& adapter, protocol::NoArguments arguments);
Task<protocol::ExceptionInfoResponse> exception_info(Adapter& adapter, protocol::ThreadArguments arguments);

// stacks.cpp
Task<protocol::ThreadsResponse> threads(Adapter& adapter, protocol::NoArguments arguments);
Task<protocol::StackTraceResponse> stack_trace(Adapter& adapter, protocol::StackTraceArguments arguments);

// sources.cpp
Task<protocol::SourceResponse> source(Adapter& adapter, protocol::SourceArguments arguments);
Task<protocol::LoadedSourcesResponse> loaded_sources(Adapter& adapter, protocol::NoArguments arguments);
Task<protocol::ModulesResponse> modules(Adapter& adapter, protocol::ModulesArguments arguments);

// variables.cpp
Task<protocol::ScopesResponse> scopes(Adapter& adapter, protocol::ScopesArguments arguments);
Task<protocol::VariablesResponse> variables(Adapter& adapter, protocol::VariablesArguments arguments);
Task<protocol::AssignmentResponse> set_variable(Adapter& adapter, protocol::SetVariableArguments arguments);
Task<protocol::AssignmentResponse> set_expression(Adapter& adapter, protocol::SetExpressionArguments arguments);
/// This throws Error if the container has no variable of that name.
Task<debugger::Variable> find_variable(Adapter& adapter, Container container, std::string name);
/// The variable's children get a handle.
protocol::Variable present(Adapter& adapter, debugger::Variable variable);

// evaluate.cpp
Task<protocol::EvaluateResponse> evaluate(Adapter& adapter, protocol::EvaluateArguments arguments);

// completions.cpp
Task<protocol::CompletionsResponse> completions(Adapter& adapter, protocol::CompletionsArguments arguments);

// memory.cpp
Task<protocol::ReadMemoryResponse> read_memory(Adapter& adapter, protocol::ReadMemoryArguments arguments);
Task<protocol::WriteMemoryResponse> write_memory(Adapter& adapter, protocol::WriteMemoryArguments arguments);
Task<protocol::DisassembleResponse> disassemble(Adapter& adapter, protocol::DisassembleArguments arguments);

// gpu.cpp
Task<protocol::EvaluateResponse> evaluate_gpu_command(Adapter& adapter, gpu::Command command,
                                                      protocol::EvaluateArguments arguments);
/// `word` is what follows `gpu/`. These functions decode the arguments at once.
Task<json::Json> gpu_request(Adapter& adapter, std::string_view word, const json::Field& arguments);
Task<json::Json> gpu_memory(Adapter& adapter, const json::Field& arguments);
/// These rows of the GPU scope each open into a view.
std::vector<protocol::Variable> gpu_views(Adapter& adapter, const debugger::Context& context);
/// This row opens into an expression's value in each thread.
protocol::Variable across_row(Adapter& adapter, const debugger::Context& context, gpu::AcrossCommand command);
Task<std::vector<protocol::Variable>> open_view(Adapter& adapter, GpuView view);
std::vector<protocol::Variable> rows_of(Adapter& adapter, const OutlineNode& node);

}  // namespace gpudap::dap::handlers
