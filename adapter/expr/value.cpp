#include "expr/value.hpp"

#include <cmath>
#include <cstdint>

namespace gpudap::expr {
namespace {

Value from_bool(bool truth) {
    return {Type::boolean, truth ? 1 : 0};
}

Value wrapped(Wide value, Type type) {
    const Wide count = Wide{1} << (8 * size_of(type));
    const Wide bits = value & (count - 1);
    return {type, can_hold(type, bits) ? bits : bits - count};
}

std::optional<Value> integer_result(Wide exact, Type type) {
    if (is_signed(type) && !can_hold(type, exact)) return std::nullopt;
    return wrapped(exact, type);
}

/// A double has over twice a float's digits, so rounding a result first to one and then to the other loses nothing.
std::optional<Value> floating_result(double result, Type type, bool from_finite) {
    const double rounded = type == Type::single_float ? static_cast<float>(result) : result;
    if (from_finite && !std::isfinite(rounded)) return std::nullopt;
    return Value{.type = type, .real = rounded};
}

bool is_comparison(Operator operation) {
    return operation >= Operator::less && operation <= Operator::not_equal;
}

bool is_shift(Operator operation) {
    return operation == Operator::shift_left || operation == Operator::shift_right;
}

template <typename Number>
bool compare(Operator operation, Number left, Number right) {
    switch (operation) {
        case Operator::less: return left < right;
        case Operator::at_most: return left <= right;
        case Operator::greater: return left > right;
        case Operator::at_least: return left >= right;
        case Operator::equal: return left == right;
        default: return left != right;
    }
}

/// The product of two unsigned longs can overflow even `Wide`, and only its low bits are wanted.
Wide low_product(Wide left, Wide right) {
    const std::uint64_t product = static_cast<std::uint64_t>(left) * static_cast<std::uint64_t>(right);
    return product;
}

std::optional<Value> shift(Operator operation, Wide value, Wide count, Type type) {
    if (count < 0 || count >= Wide{8} * size_of(type)) return std::nullopt;
    return wrapped(operation == Operator::shift_left ? low_product(value, Wide{1} << count) : value >> count, type);
}

std::optional<Value> integer_arithmetic(Operator operation, Wide left, Wide right, Type type) {
    switch (operation) {
        case Operator::add: return integer_result(left + right, type);
        case Operator::subtract: return integer_result(left - right, type);
        case Operator::multiply: return integer_result(is_signed(type) ? left * right : low_product(left, right), type);
        case Operator::bit_and: return Value{type, left & right};
        case Operator::bit_xor: return Value{type, left ^ right};
        case Operator::bit_or: return Value{type, left | right};
        default: break;
    }
    if (right == 0 || !can_hold(type, left / right)) return std::nullopt;
    return Value{type, operation == Operator::divide ? left / right : left % right};
}

std::optional<Value> floating_arithmetic(Operator operation, double left, double right, Type type, Floats floats) {
    const bool from_finite = floats == Floats::stay_finite && std::isfinite(left) && std::isfinite(right);
    switch (operation) {
        case Operator::add: return floating_result(left + right, type, from_finite);
        case Operator::subtract: return floating_result(left - right, type, from_finite);
        case Operator::multiply: return floating_result(left * right, type, from_finite);
        default:
            return right == 0 && floats == Floats::stay_finite ? std::nullopt
                                                               : floating_result(left / right, type, from_finite);
    }
}

}  // namespace

std::optional<Value> convert(const Value& value, Type type) {
    if (type == Type::boolean) return from_bool(value.is_true());
    if (!is_floating(value.type)) {
        if (type == Type::single_float) return Value{.type = type, .real = static_cast<float>(value.integer)};
        if (type == Type::double_float) return Value{.type = type, .real = static_cast<double>(value.integer)};
        return wrapped(value.integer, type);
    }
    if (is_floating(type)) return floating_result(value.real, type, std::isfinite(value.real));
    const bool fits = std::abs(value.real) < 0x1p65 && can_hold(type, static_cast<Wide>(value.real));
    return fits ? std::optional(Value{type, static_cast<Wide>(value.real)}) : std::nullopt;
}

std::optional<Type> result_type(Operator operation, Type operand) {
    if (operation == Operator::logical_not) return Type::boolean;
    const bool applies = operation == Operator::plus || operation == Operator::negate ||
                         (operation == Operator::complement && !is_floating(operand));
    return applies ? std::optional(promoted(operand)) : std::nullopt;
}

std::optional<Type> result_type(Operator operation, Type left, Type right) {
    if (is_comparison(operation)) return Type::boolean;
    const Type common = common_type(left, right);
    switch (operation) {
        case Operator::comma: return right;
        case Operator::logical_and:
        case Operator::logical_or: return Type::boolean;
        case Operator::add:
        case Operator::subtract:
        case Operator::multiply:
        case Operator::divide: return common;
        case Operator::remainder:
        case Operator::bit_and:
        case Operator::bit_xor:
        case Operator::bit_or: return is_floating(common) ? std::nullopt : std::optional(common);
        default: return is_shift(operation) && !is_floating(common) ? std::optional(promoted(left)) : std::nullopt;
    }
}

std::optional<Value> apply(Operator operation, const Value& operand) {
    const std::optional<Type> type = result_type(operation, operand.type);
    if (!type) return std::nullopt;
    switch (operation) {
        case Operator::logical_not: return from_bool(!operand.is_true());
        case Operator::complement: return wrapped(~operand.integer, *type);
        case Operator::negate:
            if (is_floating(*type)) return Value{.type = *type, .real = -operand.real};
            return integer_result(-operand.integer, *type);
        default: return convert(operand, *type);
    }
}

std::optional<Value> apply(Operator operation, const Value& left, const Value& right, Floats floats) {
    const std::optional<Type> type = result_type(operation, left.type, right.type);
    if (!type) return std::nullopt;
    if (operation == Operator::comma) return right;
    if (operation == Operator::logical_and) return from_bool(left.is_true() && right.is_true());
    if (operation == Operator::logical_or) return from_bool(left.is_true() || right.is_true());
    if (is_shift(operation)) return shift(operation, left.integer, right.integer, *type);

    const Type common = common_type(left.type, right.type);
    const std::optional<Value> first = convert(left, common);
    const std::optional<Value> second = convert(right, common);
    if (!first || !second) return std::nullopt;
    if (is_comparison(operation)) {
        return from_bool(is_floating(common) ? compare(operation, first->real, second->real)
                                             : compare(operation, first->integer, second->integer));
    }
    return is_floating(common) ? floating_arithmetic(operation, first->real, second->real, common, floats)
                               : integer_arithmetic(operation, first->integer, second->integer, common);
}

}  // namespace gpudap::expr
