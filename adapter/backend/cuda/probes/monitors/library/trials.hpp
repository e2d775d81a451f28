// The *trials* of an inlined maths function are values that it computes only to inspect them, or to absorb them again.
// They overflow for the largest numbers, or make a NaN of an infinity, and yet harm nothing.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// Each trial then counts as making no bad number. The inspectors and the fusions must be known.
void find_library_trials(FunctionSteps& code);

}  // namespace gpudap::backend::probes
