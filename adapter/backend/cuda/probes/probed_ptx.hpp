#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/probes/debug_info/debug_info.hpp"
#include "backend/cuda/probes/probe.hpp"

namespace gpudap::backend::probes {

struct ProbedPtx {
    std::string text;
    /// Their addresses are not yet those of machine code, but the indices of instructions in `text`.
    std::vector<Probe> probes;
    std::vector<RefusedProbe> refused;
};

/// This adds a probe wherever a request's breakpoint lies in the module. The rest of the text stays as it is.
ProbedPtx add_probes(const DebugInfo& debug_info, std::span<const ProbeRequest> requests, std::size_t first_site = 1);

}  // namespace gpudap::backend::probes
