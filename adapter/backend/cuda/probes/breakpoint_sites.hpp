#pragma once

#include <cstddef>
#include <vector>

#include "backend/cuda/probes/debug_info/debug_info.hpp"
#include "backend/cuda/probes/probe.hpp"

namespace gpudap::backend::probes {

/// This finds the instructions at which the debugger would put the breakpoint, in ascending order. The module has not
/// loaded when its probes are built, so the debugger cannot be asked.
std::vector<std::size_t> breakpoint_sites(const DebugInfo& debug_info, const BreakpointPlace& place);

/// The arguments are not yet in place in a function's prologue. A breakpoint stays there only if the function has no
/// other line.
bool is_in_prologue(const PtxModule& module, std::size_t site);

}  // namespace gpudap::backend::probes
