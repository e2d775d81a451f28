#pragma once

#include <span>

#include "backend/cuda/probes/compiler/arithmetic.hpp"
#include "expr/maths.hpp"

namespace gpudap::backend::probes {

/// These give the `float` that the low 16 bits of an integer stand for.
Number half_from_bits(PtxWriter& writer, const Number& bits);
Number bfloat_from_bits(PtxWriter& writer, const Number& bits);

/// The result is the one that a watch shows. There must be as many arguments as the function takes, and a 16-bit float
/// among them must have become a `float`.
Number call_maths(PtxWriter& writer, expr::MathsFunction function, std::span<const Number> arguments);

}  // namespace gpudap::backend::probes
