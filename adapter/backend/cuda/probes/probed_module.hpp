#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/probe.hpp"

namespace gpudap::backend::probes {

struct ProbedModule {
    /// The program can load this in place of its own image. It is empty if there is no probe.
    std::string cubin;
    std::vector<Probe> probes;
    std::vector<RefusedProbe> refused;
};

/// This builds the module of an image again, with probes, for a GPU of this architecture. Each kernel of the result
/// fits on the GPU as many times as it did before. The call blocks while `ptxas` runs.
///
/// If that cannot be done, this throws an Error whose text can follow "because", and the program must keep its image.
ProbedModule build_probed_module(std::string_view image, int architecture, std::span<const ProbeRequest> requests,
                                 const std::string& ptxas, const ProbeOptions& options = {});

}  // namespace gpudap::backend::probes
