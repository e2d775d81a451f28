#pragma once

#include <optional>
#include <string>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::session {

/// This explains a stop at a fault or an API error and moves it to the thread at fault, or says at a pause who waits
/// for whom. What cannot be read is said in the stop. `earlier_look` is the fingerprint of a pause just before.
Task<std::optional<gpu::Diagnosis>> diagnose_stop(debugger::Debugger& debugger, debugger::Stop& stop,
                                                  std::optional<std::string> earlier_look);

}  // namespace gpudap::session
