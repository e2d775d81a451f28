#pragma once

#include <optional>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::session {

/// This explains a stop at a fault or an API error, moves it to the thread at fault, and returns the diagnosis. A pause
/// on the GPU gets a word on who waits at a barrier, but no diagnosis. What cannot be read is said in the stop.
Task<std::optional<gpu::Diagnosis>> diagnose_stop(debugger::Debugger& debugger, debugger::Stop& stop);

}  // namespace gpudap::session
