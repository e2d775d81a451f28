#pragma once

#include <string>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

/// This finds who waits at a barrier, and which threads of their blocks have not come. The result is empty if nobody
/// waits for anyone.
Task<Diagnosis> diagnose_barriers(debugger::Debugger& debugger);

}  // namespace gpudap::gpu
