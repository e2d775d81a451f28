#pragma once

#include <string>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

/// Who waits at a barrier, and which threads of their blocks have not come. Empty if nobody waits for anyone.
Task<Diagnosis> diagnose_barriers(debugger::Debugger& debugger);

}  // namespace gpudap::gpu
