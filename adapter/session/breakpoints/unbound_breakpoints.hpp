// These functions say why a breakpoint has found no code.
#pragma once

#include "base/task.hpp"
#include "debugger/breakpoints/breakpoint_status.hpp"

namespace gpudap::session {

class Breakpoints;
class Debuggee;

/// A pending breakpoint's status gains a sentence if the program's file already shows that it cannot bind.
debugger::BreakpointStatus add_forecast(Debuggee& debuggee, debugger::BreakpointStatus status);

/// Each breakpoint that never bound gets its reason, once the program has ended.
Task<> explain_unbound_breakpoints(Debuggee& debuggee, const Breakpoints& breakpoints);
/// This names the breakpoints that the program has not reached, if it has had children that could pass them unseen.
void explain_breakpoints_of_unfollowed_children(Debuggee& debuggee);

}  // namespace gpudap::session
