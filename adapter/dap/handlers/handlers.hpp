// One function per request. routes.cpp says when each may run.
#pragma once

#include "base/task.hpp"
#include "dap/launch_config.hpp"
#include "dap/session.hpp"
#include "protocol/requests.hpp"

namespace gpudap::dap::handlers {

// lifecycle.cpp
Task<protocol::Capabilities> initialize(Session& session, protocol::InitializeArguments arguments);
Task<protocol::EmptyResponse> launch(Session& session, LaunchConfig config);
Task<protocol::EmptyResponse> attach(Session& session, LaunchConfig config);
Task<protocol::EmptyResponse> configuration_done(Session& session, protocol::NoArguments arguments);
Task<protocol::EmptyResponse> restart(Session& session, RestartArguments arguments);
Task<protocol::EmptyResponse> terminate(Session& session, protocol::NoArguments arguments);
Task<protocol::EmptyResponse> disconnect(Session& session, protocol::DisconnectArguments arguments);
Task<protocol::EmptyResponse> cancel(Session& session, protocol::CancelArguments arguments);

// breakpoints.cpp
Task<protocol::BreakpointsResponse> set_breakpoints(Session& session, protocol::SetBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_function_breakpoints(Session& session,
                                                             protocol::SetFunctionBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_instruction_breakpoints(Session& session,
                                                                protocol::SetInstructionBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_data_breakpoints(Session& session,
                                                         protocol::SetDataBreakpointsArguments arguments);
Task<protocol::DataBreakpointInfoResponse> data_breakpoint_info(Session& session,
                                                                protocol::DataBreakpointInfoArguments arguments);
Task<protocol::BreakpointsResponse> set_exception_breakpoints(Session& session,
                                                              protocol::SetExceptionBreakpointsArguments arguments);
std::vector<protocol::ExceptionFilter> exception_filters();
Task<protocol::BreakpointLocationsResponse> breakpoint_locations(Session& session,
                                                                 protocol::BreakpointLocationsArguments arguments);

// execution.cpp
Task<protocol::ContinueResponse> proceed(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> next(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> step_in(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> step_out(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> pause(Session& session, protocol::NoArguments arguments);
Task<protocol::ExceptionInfoResponse> exception_info(Session& session, protocol::ThreadArguments arguments);

// stacks.cpp
Task<protocol::ThreadsResponse> threads(Session& session, protocol::NoArguments arguments);
Task<protocol::StackTraceResponse> stack_trace(Session& session, protocol::StackTraceArguments arguments);

// sources.cpp
Task<protocol::SourceResponse> source(Session& session, protocol::SourceArguments arguments);
Task<protocol::LoadedSourcesResponse> loaded_sources(Session& session, protocol::NoArguments arguments);
Task<protocol::ModulesResponse> modules(Session& session, protocol::ModulesArguments arguments);

// variables.cpp
Task<protocol::ScopesResponse> scopes(Session& session, protocol::ScopesArguments arguments);
Task<protocol::VariablesResponse> variables(Session& session, protocol::VariablesArguments arguments);
Task<protocol::AssignmentResponse> set_variable(Session& session, protocol::SetVariableArguments arguments);
Task<protocol::AssignmentResponse> set_expression(Session& session, protocol::SetExpressionArguments arguments);
/// Throws Error if the container has none of that name.
Task<debugger::Variable> find_variable(Session& session, Container container, std::string name);
/// Gives the variable's children a handle.
protocol::Variable present(Session& session, debugger::Variable variable);

// evaluate.cpp
Task<protocol::EvaluateResponse> evaluate(Session& session, protocol::EvaluateArguments arguments);

// completions.cpp
Task<protocol::CompletionsResponse> completions(Session& session, protocol::CompletionsArguments arguments);

// memory.cpp
Task<protocol::ReadMemoryResponse> read_memory(Session& session, protocol::ReadMemoryArguments arguments);
Task<protocol::WriteMemoryResponse> write_memory(Session& session, protocol::WriteMemoryArguments arguments);
Task<protocol::DisassembleResponse> disassemble(Session& session, protocol::DisassembleArguments arguments);

// gpu.cpp
Task<protocol::EvaluateResponse> evaluate_gpu_command(Session& session, gpu::Command command,
                                                      protocol::EvaluateArguments arguments);
/// `word` is what follows `gpu/`. Both decode the arguments at once.
Task<json::Json> gpu_request(Session& session, std::string_view word, const json::Field& arguments);
Task<json::Json> gpu_memory(Session& session, const json::Field& arguments);
/// The rows of the GPU scope that open into a view.
std::vector<protocol::Variable> gpu_views(Session& session, const debugger::Context& context);
/// The row that opens into an expression's value in each thread.
protocol::Variable across_row(Session& session, const debugger::Context& context, gpu::AcrossCommand command);
Task<std::vector<protocol::Variable>> open_view(Session& session, GpuView view);
std::vector<protocol::Variable> rows_of(Session& session, const OutlineNode& node);

}  // namespace gpudap::dap::handlers
