#pragma once

#include <optional>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::session {

/// Explains a stop at a fault or an API error, and moves it to the thread at fault. It gives that diagnosis. A pause on
/// the GPU gets a word on who waits at a barrier, but no diagnosis. What cannot be read is said in the stop.
Task<std::optional<gpu::Diagnosis>> diagnose_stop(debugger::Debugger& debugger, debugger::Stop& stop);

}  // namespace gpudap::session
