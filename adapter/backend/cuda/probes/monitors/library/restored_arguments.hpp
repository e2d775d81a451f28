// An operation makes no bad number if it is given one. But some maths functions overflow in a step that their argument
// does not reach, even where that argument is bad itself.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// Each such step then has the argument as one more operand.
void restore_arguments(FunctionSteps& code);

}  // namespace gpudap::backend::probes
