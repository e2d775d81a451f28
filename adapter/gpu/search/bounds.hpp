// This file does C's integer arithmetic on ranges of values. On single values the result is exact.
#pragma once

#include <cstdint>
#include <optional>

#include "expr/operators.hpp"
#include "expr/types.hpp"

namespace gpudap::gpu {

using expr::Wide;

/// Promotion leaves four integer types: int and long, each signed or not.
struct IntegerType {
    bool is_signed = true;
    bool is_long = false;

    int bits() const { return is_long ? 64 : 32; }
    Wide lowest() const { return is_signed ? -(Wide{1} << (bits() - 1)) : 0; }
    Wide highest() const { return lowest() + (Wide{1} << bits()) - 1; }
};

/// Both ends are included.
struct Bounds {
    Wide low = 0;
    Wide high = 0;
    IntegerType type;
};

enum class Truth : std::uint8_t { no, maybe, yes };

/// The value wraps around, as it does in the debugger even for a signed type.
Bounds convert(Bounds value, IntegerType type);
/// This tells whether `apply` takes this binary operator.
bool applies_to_bounds(expr::Operator operation);
/// A missing value could be anything of any type, or an error.
std::optional<Bounds> apply(expr::Operator operation, std::optional<Bounds> left, std::optional<Bounds> right);
Truth truth_of(std::optional<Bounds> value);

}  // namespace gpudap::gpu
