// The assembler starts a row of its table only where the line changes, and none for an instruction with line 0. So a
// row that runs on over an instruction either is its line too, or is just that of the code before.
#pragma once

#include <span>

#include "backend/cuda/probes/code/lines/repeated_calls.hpp"

namespace gpudap::backend::probes {

/// A run that starts no row comes with its line as a guess. This makes that line sure where other signs agree with it.
void trust_rows_that_run_on(const PtxModule& module, std::span<InstructionRun> runs);

}  // namespace gpudap::backend::probes
