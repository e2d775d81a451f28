#pragma once

#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/hangs/wait.hpp"

namespace gpudap::gpu {

/// This finds what each resident thread of a kernel is doing. Each run lies within one warp, and has the user's line.
/// If the code cannot be read, this throws Error.
Task<std::vector<WaitingRun>> survey_waits(debugger::Debugger& debugger, backend::Kernel kernel);

/// The text is the same at two halts only if the waiting threads have not got on in between.
Task<std::string> fingerprint_of(debugger::Debugger& debugger, backend::Kernel kernel,
                                 const std::vector<WaitingRun>& runs);

}  // namespace gpudap::gpu
