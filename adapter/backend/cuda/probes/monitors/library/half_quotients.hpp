// The toolkit divides halves by multiplying with a reciprocal. That would show 0 / 0 as `1 / 0`, and then as `0 * inf`.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// Each such product then counts as the division that the user wrote.
void restore_half_quotients(FunctionSteps& code);

}  // namespace gpudap::backend::probes
