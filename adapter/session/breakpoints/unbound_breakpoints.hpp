// Says why a breakpoint has found no code.
#pragma once

#include "base/task.hpp"
#include "debugger/breakpoints/breakpoint_status.hpp"

namespace gpudap::session {

class Debuggee;

/// Adds a sentence to a pending breakpoint's status, if the program's file already shows that it cannot bind.
debugger::BreakpointStatus add_forecast(Debuggee& debuggee, debugger::BreakpointStatus status);

/// Gives each breakpoint that never bound its reason, once the program has ended.
Task<> explain_unbound_breakpoints(Debuggee& debuggee);

}  // namespace gpudap::session
