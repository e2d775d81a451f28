// One function per request. routes.cpp says when each may run.
#pragma once

#include "dap/launch_config.hpp"
#include "dap/session.hpp"
#include "link/task.hpp"
#include "protocol/requests.hpp"

namespace gpudap::dap::handlers {

// lifecycle.cpp
Task<protocol::Capabilities> initialize(Session& session, protocol::InitializeArguments arguments);
Task<protocol::EmptyResponse> launch(Session& session, LaunchConfig config);
Task<protocol::EmptyResponse> attach(Session& session, LaunchConfig config);
Task<protocol::EmptyResponse> configuration_done(Session& session, protocol::NoArguments arguments);
Task<protocol::EmptyResponse> disconnect(Session& session, protocol::NoArguments arguments);

// breakpoints.cpp
Task<protocol::BreakpointsResponse> set_breakpoints(Session& session, protocol::SetBreakpointsArguments arguments);
Task<protocol::BreakpointsResponse> set_function_breakpoints(Session& session,
                                                             protocol::SetFunctionBreakpointsArguments arguments);
Task<protocol::EmptyResponse> set_exception_breakpoints(Session& session,
                                                        protocol::SetExceptionBreakpointsArguments arguments);

// execution.cpp
Task<protocol::ContinueResponse> proceed(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> next(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> step_in(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> step_out(Session& session, protocol::ThreadArguments arguments);
Task<protocol::EmptyResponse> pause(Session& session, protocol::NoArguments arguments);

// stacks.cpp
Task<protocol::ThreadsResponse> threads(Session& session, protocol::NoArguments arguments);
Task<protocol::StackTraceResponse> stack_trace(Session& session, protocol::StackTraceArguments arguments);
Task<protocol::SourceResponse> source(Session& session, protocol::SourceArguments arguments);

// variables.cpp
Task<protocol::ScopesResponse> scopes(Session& session, protocol::ScopesArguments arguments);
Task<protocol::VariablesResponse> variables(Session& session, protocol::VariablesArguments arguments);
/// Gives the variable's children a handle.
protocol::Variable present(Session& session, debugger::Variable variable);

// evaluate.cpp
Task<protocol::EvaluateResponse> evaluate(Session& session, protocol::EvaluateArguments arguments);

}  // namespace gpudap::dap::handlers
