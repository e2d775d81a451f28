#pragma once

#include <optional>
#include <vector>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

struct CulpritEvidence {
    /// What the faulting instruction did, if that could be read.
    std::optional<backend::Access> access;
    Blame blame;
    /// The warp's active threads, flat in the block.
    IndexSet active;
};

/// Compares the lanes of the warp that faulted: first by the address that each used, and then by its variables.
Task<CulpritEvidence> find_culprit(debugger::Debugger& debugger, backend::Fault fault, backend::Kernel kernel,
                                   std::vector<mi::Frame> stack);

}  // namespace gpudap::gpu
