#pragma once

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

/// This finds who waits, for what, and who could end that. The kind is `nothing` if nobody waits for anyone.
Task<Diagnosis> diagnose_hang(debugger::Debugger& debugger);

/// This ends the text with a verdict, from the threads that are at work and from what a second look has shown.
void conclude_hang(Diagnosis& diagnosis, debugger::Movement movement);

}  // namespace gpudap::gpu
