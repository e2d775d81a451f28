#include "gpu/search/bounds.hpp"

#include <algorithm>
#include <functional>

namespace gpudap::gpu {
namespace {

using expr::Operator;

bool is_single(const Bounds& value) {
    return value.low == value.high;
}

Bounds any_of_type(IntegerType type) {
    return {type.lowest(), type.highest(), type};
}

Bounds as_number(Truth truth) {
    return {truth == Truth::yes ? 1 : 0, truth == Truth::no ? 0 : 1};
}

Truth decide(bool always, bool never) {
    if (always) return Truth::yes;
    return never ? Truth::no : Truth::maybe;
}

IntegerType common_type(IntegerType left, IntegerType right) {
    if (left.is_long != right.is_long) return left.is_long ? left : right;
    return {left.is_signed && right.is_signed, left.is_long};
}

/// The operation's extremes must lie at those of its operands.
Bounds over_corners(const Bounds& left, const Bounds& right, auto operation) {
    const auto [low, high] = std::minmax({operation(left.low, right.low), operation(left.low, right.high),
                                          operation(left.high, right.low), operation(left.high, right.high)});
    return convert({low, high}, left.type);
}

Bounds product(const Bounds& left, const Bounds& right) {
    // Two unsigned longs could overflow even the wide type.
    if (std::max(left.high, right.high) <= IntegerType{true, true}.highest())
        return over_corners(left, right, std::multiplies());
    if (!is_single(left) || !is_single(right)) return any_of_type(left.type);
    const std::uint64_t wrapped = static_cast<std::uint64_t>(left.low) * static_cast<std::uint64_t>(right.low);
    return {wrapped, wrapped, left.type};
}

std::optional<Bounds> divided(Operator operation, const Bounds& left, const Bounds& right) {
    if (right.low <= 0 && right.high >= 0) return std::nullopt;
    if (operation == Operator::divide) return over_corners(left, right, std::divides());
    if (is_single(right) && left.low / right.low == left.high / right.low)
        return Bounds{left.low % right.low, left.high % right.low, left.type};
    const Wide largest = std::max(-right.low, right.high) - 1;
    return Bounds{left.low < 0 ? -largest : 0, largest, left.type};
}

std::optional<Bounds> shifted(Operator operation, const Bounds& left, const Bounds& count) {
    if (count.low < 0 || count.high >= left.type.bits()) return std::nullopt;
    if (operation == Operator::shift_right)
        return over_corners(left, count, [](Wide value, Wide by) { return value >> by; });
    return product(left, {Wide{1} << count.low, Wide{1} << count.high, left.type});
}

Bounds bitwise(Operator operation, const Bounds& left, const Bounds& right) {
    if (is_single(left) && is_single(right)) {
        const Wide either = operation == Operator::bit_or ? left.low | right.low : left.low ^ right.low;
        const Wide result = operation == Operator::bit_and ? left.low & right.low : either;
        return {result, result, left.type};
    }
    if (operation != Operator::bit_and || left.low < 0 || right.low < 0) return any_of_type(left.type);
    return {0, std::min(left.high, right.high), left.type};
}

Truth compare(Operator operation, const Bounds& left, const Bounds& right) {
    const bool same = is_single(left) && is_single(right) && left.low == right.low;
    const bool apart = left.high < right.low || left.low > right.high;
    switch (operation) {
        case Operator::equal: return decide(same, apart);
        case Operator::not_equal: return decide(apart, same);
        case Operator::less: return decide(left.high < right.low, left.low >= right.high);
        case Operator::at_most: return decide(left.high <= right.low, left.low > right.high);
        case Operator::greater: return decide(left.low > right.high, left.high <= right.low);
        default: return decide(left.low >= right.high, left.high < right.low);
    }
}

}  // namespace

Bounds convert(Bounds value, IntegerType type) {
    const Wide turns = (value.low - type.lowest()) >> type.bits();
    if (turns != (value.high - type.lowest()) >> type.bits()) return any_of_type(type);
    const Wide excess = turns * (Wide{1} << type.bits());
    return {value.low - excess, value.high - excess, type};
}

bool applies_to_bounds(Operator operation) {
    return operation >= Operator::multiply && operation <= Operator::logical_or && operation != Operator::repeat;
}

std::optional<Bounds> apply(Operator operation, std::optional<Bounds> left, std::optional<Bounds> right) {
    if (operation == Operator::logical_and) return as_number(std::min(truth_of(left), truth_of(right)));
    if (operation == Operator::logical_or) return as_number(std::max(truth_of(left), truth_of(right)));
    if (!left || !right) return std::nullopt;
    if (operation == Operator::shift_left || operation == Operator::shift_right)
        return shifted(operation, *left, *right);
    const IntegerType type = common_type(left->type, right->type);
    const Bounds first = convert(*left, type);
    const Bounds second = convert(*right, type);
    switch (operation) {
        case Operator::add: return over_corners(first, second, std::plus());
        case Operator::subtract: return over_corners(first, second, std::minus());
        case Operator::multiply: return product(first, second);
        case Operator::divide:
        case Operator::remainder: return divided(operation, first, second);
        case Operator::bit_and:
        case Operator::bit_or:
        case Operator::bit_xor: return bitwise(operation, first, second);
        default: return as_number(compare(operation, first, second));
    }
}

Truth truth_of(std::optional<Bounds> value) {
    if (!value) return Truth::maybe;
    return decide(value->low > 0 || value->high < 0, value->low == 0 && value->high == 0);
}

}  // namespace gpudap::gpu
