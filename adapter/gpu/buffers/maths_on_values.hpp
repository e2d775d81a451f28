// The maths functions are computed here on numbers that the adapter has read, with no debugger.
#pragma once

#include <optional>

#include "expr/maths.hpp"
#include "expr/value.hpp"

namespace gpudap::gpu {

/// A function that takes one argument ignores the second. There is no value if the behaviour is undefined.
std::optional<expr::Value> call_maths(expr::MathsFunction function, const expr::Value& first,
                                      const expr::Value& second);

/// These give the nearest number that the 16-bit format holds.
float rounded_to_half(double number);
float rounded_to_bfloat(double number);

}  // namespace gpudap::gpu
