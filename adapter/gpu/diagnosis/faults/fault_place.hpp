#pragma once

#include <optional>
#include <vector>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

/// This is where a warp was when it faulted.
struct FaultPlace {
    /// This is the debugger's stack as it is now.
    std::vector<mi::Frame> stack;
    /// The debugger has the warp at this address, which for one in an exit fence is not its frame's.
    std::optional<std::uint64_t> warps_address;
    /// There is none if the stack is still right, or if it no longer has the function at fault.
    std::optional<Rewind> rewind;
    /// In the latter case, these lead from the instruction at fault to that function.
    std::vector<mi::Frame> returned_frames;
    /// This is the stack at the fault, with those frames and with all inlined calls.
    std::vector<mi::Frame> frames;
    /// This is the user's innermost frame among them, or else the innermost.
    mi::Frame shown;
    FailedAssert failed_assert;
};

Task<FaultPlace> place_fault(debugger::Debugger& debugger, backend::Fault fault, bool has_warp_exited);

}  // namespace gpudap::gpu
