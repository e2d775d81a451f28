// Several of the files here look for these shapes of the maths library's code.
#pragma once

#include <functional>
#include <initializer_list>

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// Below this size, the `y1` of doubles is a plain quotient.
constexpr std::string_view limit_of_y1 = "0d000730D67819E8D2";

/// From this size on, the `sinh` of doubles is infinite.
constexpr std::string_view limit_of_sinh = "0d408633CE8FB9F87E";

/// These are literals, which match with either sign.
using Sizes = std::initializer_list<std::string_view>;

bool has_constant(const FunctionSteps& code, const Step& step, Sizes sizes);
bool line_has_constant(const FunctionSteps& code, PtxSourceLine line, Sizes sizes);
/// These two look past a change of sign or of width.
bool any_use_of(const FunctionSteps& code, const Step& maker, const std::function<bool(const Step&)>& holds);
bool is_compared_with(const FunctionSteps& code, const Step& maker, Sizes sizes);

bool doubles(const FunctionSteps& code, const Step& step);
bool turns_exponent_over(const InstructionParts& parts);
bool is_size(const FunctionSteps& code, std::string_view name);
/// `norm4d` has the longest such sum.
bool sums_sizes(const FunctionSteps& code, const Step& step, int most_additions = 3);
bool is_term_of_jn(const FunctionSteps& code, const Step& step);
bool has_pole_by_sum(const FunctionSteps& code, const Step& step);

}  // namespace gpudap::backend::probes
