// The tables of what is resident, made from a list of waves.
#pragma once

#include <optional>
#include <vector>

#include "backend/rocm/waves.hpp"

namespace gpudap::backend {

struct LaneSighting {
    GpuThread thread;
    bool is_active = true;
    /// Its wave's.
    const mi::Frame* frame = nullptr;
};

/// In the order of the grid. Only within one block are masks read; else every lane counts as active.
Task<std::vector<LaneSighting>> sight_lanes(link::Channel& channel, Waves& waves, Kernel kernel,
                                            std::optional<Dim3> block);

std::vector<BlockRange> block_ranges_of(const Waves& waves, const Kernel& kernel);
/// A masked lane is in no run, as the debugger does not say where it waits.
std::vector<ThreadRun> runs_of(const std::vector<LaneSighting>& lanes, const Kernel& kernel);
std::vector<WarpLanes> warps_of(const std::vector<LaneSighting>& lanes, const Kernel& kernel);

}  // namespace gpudap::backend
