// The driver gives a kernel the stack that it needs, unless a recursion leaves that to the program's own limit.
// Monitors make frames larger, so the helper then raises that limit.
#pragma once

#include <span>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// `parts` are the texts that `probed` was assembled from. The factor is 0 if they have no recursion.
helper::StackGrowth stack_growth_of(std::span<const PtxModule* const> parts, const Cubin& probed,
                                    const Cubin& original);

}  // namespace gpudap::backend::probes
