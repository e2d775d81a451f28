#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/code/build_tools.hpp"
#include "backend/cuda/probes/monitors/monitor.hpp"
#include "backend/cuda/probes/probe.hpp"

namespace gpudap::backend::probes {

struct OriginalModule {
    /// This is what the program gives the driver: a fatbin, a cubin or PTX.
    std::string_view image;
    /// This is the architecture of the GPU that is to run it, such as 90.
    int architecture = 0;
    /// Separable code (-rdc) is linked again from the images of its objects, which the program has in `__nv_relfatbin`.
    std::vector<std::string_view> objects;
    /// This is the PTX that a lone cubin was assembled from, if that has been found.
    std::string cached_ptx;
};

struct ProbedModule {
    /// A build has the number of its first site. That is 0 if there is nothing new to build, and then there is no
    /// cubin.
    std::size_t build = 0;
    /// The program can load this in place of its own image.
    std::string cubin;
    std::vector<Probe> probes;
    std::vector<RefusedProbe> refused;
    /// All of them together count as one site, which is the first.
    MonitorList monitors;
    helper::StackGrowth stack_growth{};
};

/// This builds the module again, with probes and monitors, and blocks meanwhile. If that cannot be done, it throws an
/// Error whose text can follow "because", and the program must keep its image.
ProbedModule build_probed_module(const OriginalModule& module, std::span<const ProbeRequest> requests,
                                 const BuildTools& tools, const ProbeOptions& options = {});

}  // namespace gpudap::backend::probes
