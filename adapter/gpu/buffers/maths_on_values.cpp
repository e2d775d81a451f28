#include "gpu/buffers/maths_on_values.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "debugger/values/value_text.hpp"

namespace gpudap::gpu {
namespace {

float rounded_to_bits(double number, int fraction_bits, int largest_exponent) {
    if (!std::isfinite(number) || number == 0) return static_cast<float>(number);
    const int last_place = std::max(std::ilogb(number), 1 - largest_exponent) - fraction_bits;
    const double nearest = std::ldexp(std::nearbyint(std::ldexp(number, -last_place)), last_place);
    const bool overflows = std::abs(nearest) >= std::ldexp(1.0, largest_exponent + 1);
    return static_cast<float>(overflows ? number * HUGE_VAL : nearest);
}

expr::Value real_of(expr::Type type, double number) {
    return {.type = type, .real = type == expr::Type::single_float ? static_cast<float>(number) : number};
}

expr::Value as_argument(expr::MathsFunction::Takes takes, const expr::Value& value) {
    using Takes = expr::MathsFunction::Takes;
    const bool is_real = expr::is_floating(value.type);
    if (takes == Takes::any_number) return is_real ? value : expr::Value{expr::promoted(value.type), value.integer};
    if (takes == Takes::real && is_real) return value;
    return real_of(takes == Takes::real ? expr::Type::double_float : expr::Type::single_float,
                   is_real ? value.real : static_cast<double>(value.integer));
}

/// With `skips_nan`, a NaN loses to any number.
std::optional<expr::Value> pick(expr::Operator beats, const expr::Value& first, const expr::Value& second,
                                bool skips_nan) {
    const bool takes_second =
        (skips_nan && std::isnan(first.real)) || apply(beats, second, first).value_or(expr::Value{}).is_true();
    return convert(takes_second ? second : first, expr::common_type(first.type, second.type));
}

}  // namespace

float rounded_to_half(double number) {
    return rounded_to_bits(number, 10, 15);
}

float rounded_to_bfloat(double number) {
    return rounded_to_bits(number, 7, 127);
}

std::optional<expr::Value> call_maths(expr::MathsFunction function, const expr::Value& first,
                                      const expr::Value& second) {
    using Kind = expr::MathsFunction::Kind;
    using expr::Operator;
    using expr::Type;
    const expr::Value a = as_argument(function.takes, first);
    const expr::Value b = as_argument(function.takes, second);
    const auto truth = [](bool holds) { return expr::Value{Type::boolean, holds ? 1 : 0}; };
    const auto bits = static_cast<std::uint16_t>(a.integer);
    switch (function.kind) {
        case Kind::null_pointer: return expr::Value{Type::signed_long};
        case Kind::not_a_number: return real_of(Type::single_float, NAN);
        case Kind::infinity: return real_of(Type::single_float, INFINITY);
        case Kind::identity: break;
        case Kind::is_nan: return truth(std::isnan(a.real));
        case Kind::is_infinite: return truth(std::isinf(a.real));
        case Kind::is_finite: return truth(std::isfinite(a.real));
        case Kind::sign_of_infinity:
            return expr::Value{Type::signed_int, std::isinf(a.real) ? static_cast<int>(std::copysign(1, a.real)) : 0};
        case Kind::magnitude:
            if (expr::is_floating(a.type)) return real_of(a.type, std::abs(a.real));
            return a.integer < 0 ? apply(Operator::negate, a) : a;
        case Kind::square_root: return real_of(a.type, std::sqrt(a.real));
        case Kind::round_to_half: return real_of(Type::single_float, rounded_to_half(a.real));
        case Kind::round_to_bfloat: return real_of(Type::single_float, rounded_to_bfloat(a.real));
        case Kind::half_of_bits: return real_of(Type::single_float, debugger::from_half(bits));
        case Kind::bfloat_of_bits: return real_of(Type::single_float, debugger::from_bfloat(bits));
        case Kind::minimum: return pick(Operator::less, a, b, true);
        case Kind::maximum: return pick(Operator::greater, a, b, true);
        case Kind::first_unless_less: return pick(Operator::less, a, b, false);
        case Kind::first_unless_greater: return pick(Operator::greater, a, b, false);
    }
    return a;
}

}  // namespace gpudap::gpu
