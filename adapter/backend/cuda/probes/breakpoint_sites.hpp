#pragma once

#include <cstddef>
#include <vector>

#include "backend/cuda/probes/debug_info/debug_info.hpp"
#include "backend/cuda/probes/probe.hpp"

namespace gpudap::backend::probes {

/// This finds the instructions at which the debugger would put the breakpoint, in ascending order. The module has not
/// loaded when its probes are built, so the debugger cannot be asked.
std::vector<std::size_t> breakpoint_sites(const DebugInfo& debug_info, const BreakpointPlace& place);

}  // namespace gpudap::backend::probes
