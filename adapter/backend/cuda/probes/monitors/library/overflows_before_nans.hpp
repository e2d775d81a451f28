// A maths function may overflow on its way to a NaN, as for a huge argument outside its domain. It returns only the
// NaN.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// The infinity of each such step then does not count.
void find_overflows_before_nans(FunctionSteps& code);

}  // namespace gpudap::backend::probes
