#pragma once

#include <string>
#include <vector>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

/// The debugger halts for one warp's fault, though others may have faulted too.
struct RaisedFaults {
    /// The threads of each warp come together, and those of `first`'s block come first.
    std::vector<backend::RaisedFault> threads;
    /// On a full GPU, so many resident blocks are not looked into.
    std::uint64_t blocks_left_out = 0;
};
Task<RaisedFaults> find_raised_faults(debugger::Debugger& debugger, backend::Kernel kernel, backend::GpuThread first);

/// This finds where the selected thread's warp has faulted. The address is 0 if it has not, and missing if the debugger
/// cannot tell.
Task<std::optional<std::uint64_t>> fault_address_in(debugger::Debugger& debugger, backend::GpuThread thread);

/// This examines the faulting warps other than that of `fault`, adds them to the diagnosis, and gives lines of text.
Task<std::string> examine_other_warps(debugger::Debugger& debugger, backend::Fault fault, RaisedFaults raised,
                                      Diagnosis& diagnosis);

}  // namespace gpudap::gpu
