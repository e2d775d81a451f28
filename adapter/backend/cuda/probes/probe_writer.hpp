#pragma once

#include <cstddef>
#include <string>

#include "backend/cuda/probes/debug_info/debug_info.hpp"
#include "backend/cuda/probes/probe.hpp"

namespace gpudap::backend::probes {

/// This gives the PTX of a probe that is to run just before the instruction, or refuses. It writes a log if the probe
/// says so, and sets the probe's gate and end, counted from its own first instruction.
std::string write_probe(const DebugInfo& debug_info, std::size_t instruction, const ProbeRequest& request,
                        Probe& probe);

}  // namespace gpudap::backend::probes
