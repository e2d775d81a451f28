// This file holds C++'s arithmetic on single values. An operation whose behaviour is undefined gives no value.
#pragma once

#include <cstdint>
#include <optional>

#include "expr/operators.hpp"
#include "expr/types.hpp"

namespace gpudap::expr {

struct Value {
    Type type = Type::signed_int;
    /// An integer type or `bool` has its value here, within the type's range.
    Wide integer = 0;
    /// A floating type has its value here, rounded to that type.
    double real = 0;

    bool is_true() const { return is_floating(type) ? real != 0 : integer != 0; }
    bool operator==(const Value&) const = default;
};

std::optional<Value> convert(const Value& value, Type type);

/// There is no type if the operator does not take such operands.
std::optional<Type> result_type(Operator operation, Type operand);
std::optional<Type> result_type(Operator operation, Type left, Type right);

std::optional<Value> apply(Operator operation, const Value& operand);
/// An infinity or a NaN is always passed on as IEEE 754 says. With `stay_finite`, making one from finite operands
/// counts as undefined, as it does in a constant expression.
enum class Floats : std::uint8_t { stay_finite, may_overflow };
std::optional<Value> apply(Operator operation, const Value& left, const Value& right,
                           Floats floats = Floats::stay_finite);

}  // namespace gpudap::expr
