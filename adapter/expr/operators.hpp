#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpudap::expr {

/// The binary operators go from the tightest to the loosest, and code relies on that order.
enum class Operator : std::uint8_t {
    none,

    plus,
    negate,
    logical_not,
    complement,
    dereference,
    address_of,
    increment,
    decrement,

    dot,
    arrow,

    dot_star,
    arrow_star,
    multiply,
    divide,
    remainder,
    add,
    subtract,
    /// The debugger's `first@count` is an array of `count` objects.
    repeat,
    shift_left,
    shift_right,
    less,
    at_most,
    greater,
    at_least,
    equal,
    not_equal,
    bit_and,
    bit_xor,
    bit_or,
    logical_and,
    logical_or,
    comma,
};

struct BinaryOperator {
    std::string_view symbol;
    Operator operation = Operator::none;
    /// An operator with a higher precedence binds tighter. The lowest is 1.
    int precedence = 0;
};

/// This finds an operator that binds tighter than `?:`. All of these group from the left.
std::optional<BinaryOperator> binary_operator(std::string_view symbol);
std::optional<Operator> prefix_operator(std::string_view symbol);
/// This finds the operation that an assignment performs first, which is `none` for a plain `=`.
std::optional<Operator> assignment_operator(std::string_view symbol);

}  // namespace gpudap::expr
