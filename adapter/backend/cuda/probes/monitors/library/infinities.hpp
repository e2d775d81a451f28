// An inlined maths function computes few of its infinities. It tests a number and picks a constant, much as the user's
// own mask does, and only the shape of the test tells them apart.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// Each such infinity then counts as computed from the tested number.
void find_library_infinities(FunctionSteps& code);

}  // namespace gpudap::backend::probes
