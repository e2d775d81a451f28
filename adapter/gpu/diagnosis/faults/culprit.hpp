#pragma once

#include <optional>
#include <vector>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

struct CulpritEvidence {
    /// The access is missing if the faulting instruction could not be read.
    std::optional<backend::Access> access;
    Culprits culprits;
    /// The warp's active threads are given by their flat index in the block.
    IndexSet active;
};

/// Compares the lanes of the warp that faulted: first by the address that each used, and then by its variables.
/// The stack is empty if the warp has exited.
Task<CulpritEvidence> find_culprit(debugger::Debugger& debugger, backend::Fault fault, backend::Kernel kernel,
                                   std::vector<mi::Frame> stack);

}  // namespace gpudap::gpu
