#pragma once

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

Task<Diagnosis> diagnose_fault(debugger::Debugger& debugger, backend::Fault fault);

/// A dump of an optimised assert opens as if nothing had happened, and only its lanes are marked. This tells the
/// debugger of such a fault.
Task<> look_for_unreported_fault(debugger::Debugger& debugger, backend::GpuThread focus);

}  // namespace gpudap::gpu
