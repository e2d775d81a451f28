// Two habits of the debugger's shape this text: `?:` has the type of the branch that it takes, and `-x` is `0 - x`.
// Whole numbers above 9 are written in hexadecimal, so that they mean the same in any input radix.
#include "expr/maths.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

namespace gpudap::expr {
namespace {

using MathsKind = MathsFunction::Kind;
using Takes = MathsFunction::Takes;

constexpr std::string_view infinity_text = "(1.0f / 0)";
constexpr std::string_view nan_text = "(0.0f / 0)";
/// The sign of a NaN that arithmetic makes depends on the processor, so this one is made from its bits.
constexpr std::string_view positive_nan_text = "((float[1])0x7fc00000)[0]";

std::string power_of_two(int exponent) {
    return fmt::format("{:.17e}", std::ldexp(1.0, exponent));
}

std::string scratch(char letter, std::size_t serial) {
    return fmt::format("$gpu_dap_{}{}", letter, serial);
}

/// To learn its type, the debugger runs the right side of `&&` with no assignments, and would find our variables
/// empty. In such a dry run `$_isvoid` gives 0.
std::string in_steps(const std::vector<std::string>& steps) {
    return fmt::format("($_isvoid($gpu_dap_unset) ? ({}) : 0)", fmt::join(steps, ", "));
}

/// The `+` follows a reference, and refuses a struct or a pointer, which a cast would take for a number. A 16-bit float
/// becomes a `float` by way of `double`, because a debugger's own arithmetic on it spoils the smallest values. Every
/// conversion drops the sign of a zero, so that is read from the bits, which only a cast to an array leaves as they
/// are.
std::string as_number(const std::string& variable, const std::string& argument, Takes takes) {
    const std::string number = fmt::format(
        "{0} = +({1}), {0} = (sizeof({0}) != 2 ? {0} : ((unsigned short[1]){0})[0] == 0x8000 ? -1 * 0.0f : "
        "(float)({0} * 1.0))",
        variable, argument);
    if (takes == Takes::any_number) return fmt::format("{1}, {0} = {0} * 1", variable, number);
    if (takes != Takes::real) return fmt::format("{1}, {0} = (float){0}", variable, number);
    return fmt::format("{1}, {0} = ((__typeof__({0} * 1))1 / 2 == 0 ? (double){0} : {0})", variable, number);
}

/// A NaN loses to any number, and -0 is less than 0.
std::string extreme(const std::string& a, const std::string& b, char comparison) {
    return fmt::format(
        "{0} = (__typeof__({0} + {1})){0}, {1} = (__typeof__({0})){1}, "
        "{0} != {0} ? {1} : {1} {2} {0} ? {1} : {1} != 0 ? {0} : {0} != 0 ? {0} : 1.0 / {1} {2} 1.0 / {0} ? {1} : {0}",
        a, b, comparison);
}

/// Newton's method runs on a mantissa from 1 to 4, and ends at most one place from the root. Tuckerman's test then
/// picks the neighbour that is rounded rightly, with products that Dekker's splitting makes exact.
std::string square_root(const std::string& x, std::size_t serial) {
    const std::string m = scratch('m', serial);
    const std::string scale = scratch('s', serial);
    const std::string y = scratch('y', serial);
    const std::string high = scratch('h', serial);
    const std::string rest = scratch('r', serial);
    std::vector<std::string> steps{fmt::format("{} = (double){}, {} = 1.0", m, x, scale)};
    const auto scale_if = [&](std::string_view test, int exponent) {
        steps.push_back(fmt::format("{0} {1} ? ({0} = {0} / {3} / {3}, {2} = {2} * {3}) : 0", m, test, scale,
                                    power_of_two(exponent)));
    };
    for (int round = 0; round < 2; ++round) scale_if("< 1", -300);
    for (int exponent = 256; exponent > 0; exponent /= 2) scale_if(">= " + power_of_two(2 * exponent), exponent);
    steps.push_back(fmt::format("{} = ({} + 2) / 3", y, m));
    for (int round = 0; round < 5; ++round) steps.push_back(fmt::format("{0} = ({0} + {1} / {0}) / 2", y, m));
    steps.push_back(fmt::format("{0} = {1} * 134217729.0, {0} = {0} - ({0} - {1})", high, y));
    steps.push_back(
        fmt::format("{0} = {1} - {2} * {2} - 2 * {2} * ({3} - {2}) - ({3} - {2}) * ({3} - {2})", rest, m, high, y));
    steps.push_back(fmt::format("({0} > {1} * {2} ? {1} + {2} : {0} <= 0 - {1} * {2} ? {1} - {2} : {1}) * {3}", rest, y,
                                power_of_two(-52), scale));
    return fmt::format("(__typeof__({0}))({0} < 0 ? {1} : {0} == 0 ? {0} : {0} < {2} ? ({3}) : {0})", x, nan_text,
                       infinity_text, fmt::join(steps, ", "));
}

/// Adding a much larger number pushes the unwanted bits out of a `double`, and rounds to even as it does so.
std::string rounded(const std::string& x, int fraction_bits, int largest_exponent, std::size_t serial) {
    const std::string size = scratch('m', serial);
    const std::string shift = scratch('s', serial);
    return fmt::format(
        "{1} = (double)({0} < 0 ? 0 - {0} : {0}), {2} = ({1} < {3} ? {3} : {1}) * {4}, "
        "{1} = ({1} == {6} ? {1} : {1} + {2} - {2}), "
        "(float)({0} == 0 ? {0} : ({0} < 0 ? -1 : 1) * ({1} >= {5} ? {6} : {1}))",
        x, size, shift, power_of_two(1 - largest_exponent), power_of_two(52 - fraction_bits),
        power_of_two(largest_exponent + 1), infinity_text);
}

std::string from_bits(const std::string& bits, int fraction_bits, int largest_exponent, std::size_t serial) {
    const std::string all = scratch('w', serial);
    const std::string exponent = scratch('e', serial);
    const std::string fraction = scratch('f', serial);
    const int one = 1 << fraction_bits;
    const std::string finite = fmt::format(
        "({0} == 0 ? {1} * 2 : {1} + {2:#x}) * {3} * (1UL << {0} % 0x40) * ({0} & 0x40 ? {4} : 1) * ({0} & 0x80 ? {5} "
        ": 1)",
        exponent, fraction, one, power_of_two(-largest_exponent - fraction_bits), power_of_two(64), power_of_two(128));
    return in_steps({fmt::format("{} = ({}) * 1", all, bits),
                     fmt::format("{} = ({} & 0x7fff) / {:#x}", exponent, all, one),
                     fmt::format("{} = {} % {:#x}", fraction, all, one),
                     fmt::format("(float)(({} & 0x8000 ? -1 : 1) * ({} < {:#x} ? {} : {} == 0 ? {} : {}))", all,
                                 exponent, (2 * largest_exponent) + 1, finite, fraction, infinity_text, nan_text)});
}

std::string result_of(MathsKind kind, const std::string& a, const std::string& b, std::size_t serial) {
    switch (kind) {
        case MathsKind::null_pointer: return "0L";
        case MathsKind::not_a_number: return std::string(positive_nan_text);
        case MathsKind::infinity: return std::string(infinity_text);
        case MathsKind::identity: break;
        case MathsKind::is_nan: return fmt::format("{0} != {0}", a);
        case MathsKind::is_infinite: return fmt::format("{0} == {1} || {0} == -{1}", a, infinity_text);
        case MathsKind::is_finite: return fmt::format("{0} - {0} == 0", a);
        case MathsKind::sign_of_infinity: return fmt::format("{0} == {1} ? 1 : {0} == -{1} ? -1 : 0", a, infinity_text);
        case MathsKind::magnitude: return fmt::format("{0} <= 0 ? 0 - {0} : {0}", a);
        case MathsKind::square_root: return square_root(a, serial);
        case MathsKind::round_to_half: return rounded(a, 10, 15, serial);
        case MathsKind::round_to_bfloat: return rounded(a, 7, 127, serial);
        case MathsKind::half_of_bits: return half_from_bits(a, serial);
        case MathsKind::bfloat_of_bits: return bfloat_from_bits(a, serial);
        case MathsKind::minimum: return extreme(a, b, '<');
        case MathsKind::maximum: return extreme(a, b, '>');
        case MathsKind::first_unless_less: return fmt::format("{1} < {0} ? {1} : {0}", a, b);
        case MathsKind::first_unless_greater: return fmt::format("{1} > {0} ? {1} : {0}", a, b);
    }
    return a;
}

std::optional<MathsKind> with_float_form(std::string_view base) {
    if (base == "isnan") return MathsKind::is_nan;
    if (base == "isinf") return MathsKind::is_infinite;
    if (base == "isfinite") return MathsKind::is_finite;
    if (base == "fabs") return MathsKind::magnitude;
    if (base == "sqrt") return MathsKind::square_root;
    if (base == "fmin") return MathsKind::minimum;
    if (base == "fmax") return MathsKind::maximum;
    return std::nullopt;
}

}  // namespace

std::size_t MathsFunction::arity() const {
    if (kind <= Kind::infinity) return 0;
    return kind >= Kind::minimum ? 2 : 1;
}

std::optional<MathsFunction> standard_maths_function(std::string_view name) {
    if (name == "nullptr" || name == "NULL") return {{MathsKind::null_pointer}};
    if (name == "NAN") return {{MathsKind::not_a_number}};
    if (name == "INFINITY") return {{MathsKind::infinity}};
    if (name.starts_with("::")) name.remove_prefix(2);
    if (name == "std::min") return {{MathsKind::first_unless_less}};
    if (name == "std::max") return {{MathsKind::first_unless_greater}};
    if (name.starts_with("std::")) name.remove_prefix(5);
    if (name == "abs") return {{MathsKind::magnitude}};
    if (name == "min") return {{MathsKind::minimum}};
    if (name == "max") return {{MathsKind::maximum}};
    if (const std::optional<MathsKind> kind = with_float_form(name)) return {{*kind, Takes::real}};
    if (!name.ends_with('f')) return std::nullopt;
    name.remove_suffix(1);
    if (const std::optional<MathsKind> kind = with_float_form(name)) return {{*kind, Takes::single}};
    return std::nullopt;
}

std::string spell_out(MathsFunction function, std::span<const std::string> arguments, std::size_t serial) {
    const std::string a = scratch('a', serial);
    const std::string b = scratch('b', serial);
    std::vector<std::string> steps;
    for (const std::string& argument : arguments)
        steps.push_back(as_number(steps.empty() ? a : b, argument, function.takes));
    steps.push_back(result_of(function.kind, a, b, serial));
    return arguments.empty() ? steps.back() : in_steps(steps);
}

std::string half_from_bits(const std::string& bits, std::size_t serial) {
    return from_bits(bits, 10, 15, serial);
}

std::string bfloat_from_bits(const std::string& bits, std::size_t serial) {
    return from_bits(bits, 7, 127, serial);
}

}  // namespace gpudap::expr
