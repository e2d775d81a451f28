#pragma once

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/hangs/polling_loops.hpp"

namespace gpudap::gpu {

/// This reads the functions that a loop calls, and says what each call does to memory.
Task<MemoryUses> memory_uses_of_calls(debugger::Debugger& debugger, debugger::AnyThread viewer,
                                      const debugger::CodePaths& code, debugger::CodePaths::Indices loop);

}  // namespace gpudap::gpu
