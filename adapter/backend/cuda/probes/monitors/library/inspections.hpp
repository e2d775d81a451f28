// The user's NaN counts even if it is only compared, but an inlined maths function inspects some of its own, and still
// returns a number.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// This sets the inspector of each step that compares a value or takes it apart.
void find_inspections(FunctionSteps& code);

}  // namespace gpudap::backend::probes
