// Several of the files here look for these shapes of the maths library's code.
#pragma once

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

bool turns_exponent_over(const InstructionParts& parts);
/// `norm4d` has the longest such sum.
bool sums_sizes(const FunctionSteps& code, const Step& step, int most_additions = 3);
bool has_pole_by_sum(const FunctionSteps& code, const Step& step);

}  // namespace gpudap::backend::probes
