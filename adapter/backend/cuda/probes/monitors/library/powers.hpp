// A fast power is 2 to the power of a logarithm's multiple, which turns the -inf of log(0) into 0.
#pragma once

#include <optional>

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

bool ends_fast_power(const FunctionSteps& code, const Step& step);
/// Where the step is the product in a fast power, the result says which operand is the exponent.
std::optional<std::size_t> exponent_of_fast_power(const FunctionSteps& code, const Step& step);
/// `expf` multiplies its argument like this. For a mask such as -FLT_MAX that gives -inf, and the power is then 0.
bool scales_exponent(const FunctionSteps& code, const Step& step);

}  // namespace gpudap::backend::probes
