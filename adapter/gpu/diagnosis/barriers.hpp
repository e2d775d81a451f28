#pragma once

#include <string>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// Who waits at a barrier, and which threads of their blocks have not come. Empty if nobody waits for anyone.
Task<std::string> describe_barriers(debugger::Debugger& debugger);

}  // namespace gpudap::gpu
