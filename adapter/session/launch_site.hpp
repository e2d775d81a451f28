#pragma once

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::session {

/// If launches wait for their kernels, this adds to a fault's diagnosis which line has launched the kernel. Otherwise
/// it tells Python's users that their stack is not the launch's.
Task<> add_launch_site(debugger::Debugger& debugger, gpu::Diagnosis& fault);

}  // namespace gpudap::session
