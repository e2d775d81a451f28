#pragma once

#include <cstdint>
#include <optional>

#include "gpu/diagnosis/faults/culprit.hpp"
#include "gpu/search/thread_reads.hpp"

namespace gpudap::gpu {

struct FaultedWarp {
    backend::Fault fault;
    backend::Kernel kernel;
    /// The warp's active lanes are at this address now.
    std::uint64_t address = 0;
    Threads lanes;
};

Task<std::optional<backend::Access>> access_at_fault(debugger::Debugger& debugger, backend::Fault fault);

/// This finds the address that each lane used, and puts the access and any culprits into `found`.
Task<> compare_addresses(debugger::Debugger& debugger, FaultedWarp warp, CulpritEvidence& found);

}  // namespace gpudap::gpu
