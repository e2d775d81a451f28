#pragma once

#include <string>
#include <vector>

#include "debugger/breakpoints/breakpoint_spec.hpp"
#include "debugger/breakpoints/condition.hpp"
#include "link/channel.hpp"
#include "mi/breakpoint.hpp"

namespace gpudap::debugger {

struct MadeBreakpoint {
    mi::Breakpoint breakpoint;
    /// The debugger's words, if it rejected the condition at every place that has loaded so far.
    std::string condition_error;
};

/// Has the debugger make one breakpoint. Throws Error.
Task<MadeBreakpoint> make_breakpoint(link::Channel& channel, BreakpointSpec spec, Condition condition);
/// The breakpoint in the answer to a command that makes one. Throws Error.
mi::Breakpoint only_breakpoint(const link::Reply& reply);

/// The program's source files that have the same name as `path`, in whatever folder.
Task<std::vector<std::string>> namesakes_of(link::Channel& channel, std::string path);

}  // namespace gpudap::debugger
