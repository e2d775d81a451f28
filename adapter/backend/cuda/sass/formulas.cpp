#include "backend/cuda/sass/formulas.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::sass {
namespace {

using Formulas = std::vector<std::string>;

/// The uniform twin of an instruction computes the same.
std::string_view plain_opcode(const Parts& parts) {
    return parts.opcode.substr(parts.opcode.starts_with('U') ? 1 : 0);
}

std::optional<std::uint32_t> bits_of_half(std::string_view text) {
    const std::string digits(text);
    char* end = nullptr;
    const double value = std::strtod(digits.c_str(), &end);
    if (digits.empty() || *end != '\0' || !std::isfinite(value)) return std::nullopt;
    const int exponent = std::max(std::ilogb(value), -14);
    const auto bits =
        static_cast<std::uint32_t>(((exponent + 14) << 10) + std::lround(std::ldexp(std::fabs(value), 10 - exponent)));
    return bits | (std::signbit(value) ? 0x8000U : 0U);
}

/// The two windows are given as 0, so that an address in the block's shared memory comes out as its offset.
Formulas special_register(std::string_view name) {
    if (is_one_of(name, {"SR_CgaCtaId", "SR_SWINHI"})) return {"0"};
    const std::string axis = lower_case(std::string(name.substr(name.find('.') + 1)));
    if (name.starts_with("SR_TID.")) return {"threadIdx." + axis};
    if (name.starts_with("SR_CTAID.")) return {"blockIdx." + axis};
    return {};
}

Formulas sum_and_carry(const std::vector<std::string>& terms) {
    const std::string sum = fmt::to_string(fmt::join(terms, " + "));
    return {sum, fmt::format("({}) >> 32", sum)};
}

std::string joined(const std::string& lower, const std::string& upper) {
    return fmt::format("((unsigned long){} << 32 | {})", upper, lower);
}

/// Bit `a * 4 + b * 2 + c` of the table is the result for those three bits.
std::string bitwise_function(const std::vector<std::string>& values, unsigned table) {
    std::string result = "0";
    for (unsigned row = 0; row < 8; ++row) {
        const auto sign = [row](unsigned bit) { return (row & bit) != 0 ? "" : "~"; };
        if ((table >> row & 1U) != 0)
            result += fmt::format(" | {}{} & {}{} & {}{}", sign(4), values[0], sign(2), values[1], sign(1), values[2]);
    }
    return result;
}

Formulas multiply_and_add(const Parts& parts, const std::vector<std::string_view>& sources, Formulas values) {
    const char* const cast = parts.has("U32") ? "(unsigned long)" : "(long)(int)";
    const std::string product = fmt::format("{0}{1} * {0}{2}", cast, values[0], values[1]);
    if (parts.has("HI") || (parts.has("WIDE") && parts.has("X"))) return {};
    if (!parts.has("WIDE"))
        return {fmt::format("{} + {} + {}", product, values[2], parts.has("X") ? values.back() : "0")};
    const std::string sum = fmt::format("{} + {}", product, joined(values[2], value_of(sources[2], 1)));
    return {sum, fmt::format("({}) >> 32", sum)};
}

std::string funnel_shift(const Parts& parts, const Formulas& values) {
    const bool is_signed = parts.has("S32") || parts.has("S64");
    return fmt::format("{}{} {} {}{}", is_signed ? "(long)" : "", joined(values[0], values[2]),
                       parts.has("L") ? "<<" : ">>", values[1], parts.has("HI") ? " >> 32" : "");
}

/// The operands are `a, b, shift`. With `.HI`, the upper half of `a` comes before the shift, or is its sign.
Formulas shift_and_add(const Parts& parts, Formulas values) {
    if (!parts.has("HI"))
        return sum_and_carry({fmt::format("(unsigned long)(unsigned)({} << {})", values[0], values[2]), values[1]});
    if (parts.has("SX32")) values.insert(values.begin() + 2, fmt::format("(unsigned)((int){} >> 31)", values[0]));
    if (values.size() < 4) return {};
    return {fmt::format("({} << {} >> 32) + {} + {}", joined(values[0], values[2]), values[3], values[1],
                        parts.has("X") ? values.back() : "0")};
}

}  // namespace

std::uint64_t size_of_data(const Parts& parts) {
    constexpr std::array<std::pair<std::string_view, std::uint64_t>, 10> sizes{{{"U8", 1},
                                                                                {"S8", 1},
                                                                                {"U16", 2},
                                                                                {"S16", 2},
                                                                                {"64", 8},
                                                                                {"U64", 8},
                                                                                {"S64", 8},
                                                                                {"F64", 8},
                                                                                {"128", 16},
                                                                                {"256", 32}}};
    for (const auto& [modifier, size] : sizes) {
        if (parts.has(modifier)) return size;
    }
    return 4;
}

std::optional<std::string_view> moved_operand(const Parts& parts) {
    const std::string_view opcode = plain_opcode(parts);
    std::string_view operand;
    if (is_one_of(opcode, {"MOV", "R2UR", "LDC", "LDCU"}) && parts.operands.size() == 2) operand = parts.operand(1);
    if (opcode == "IMAD" && parts.operand(1) == "RZ" && parts.operands.size() == 4) operand = parts.operand(3);
    const bool is_changed = operand.starts_with('~') || (operand.starts_with('-') && !operand.starts_with("-0x"));
    if (operand.empty() || is_changed || size_of_data(parts) < 4) return std::nullopt;
    return operand;
}

std::optional<std::uint32_t> loaded_literal(const Parts& parts) {
    // The compiler also loads a number as two halves, which keeps the integer unit free.
    if (parts.opcode == "HFMA2" && parts.operand(1) == "-RZ" && parts.operand(2) == "RZ") {
        const std::optional<std::uint32_t> upper = bits_of_half(parts.operand(3));
        const std::optional<std::uint32_t> lower = bits_of_half(parts.operand(4));
        return upper && lower ? std::optional(*upper << 16 | *lower) : std::nullopt;
    }
    const std::string_view operand = parts.opcode == "CS2R" ? parts.operand(1) : moved_operand(parts).value_or("");
    if (is_one_of(operand, {"RZ", "URZ", "SRZ"})) return 0;
    if (!operand.starts_with("0x") && !operand.starts_with("-0x")) return std::nullopt;
    const std::uint32_t size = mi::to_number<std::uint32_t>(operand.substr(operand.find('0')), 16).value_or(0);
    return operand.starts_with('-') ? -size : size;
}

std::vector<std::string> formulas_of(const Parts& parts, const std::vector<std::string_view>& sources) {
    const std::string_view opcode = plain_opcode(parts);
    if (const std::optional<std::uint32_t> literal = loaded_literal(parts)) return {fmt::format("{:#x}", *literal)};
    if (const std::optional<std::string_view> moved = moved_operand(parts))
        return {value_of(*moved), value_of(*moved, 1)};
    if (opcode == "S2R" || opcode == "S2UR") return special_register(parts.operand(1));
    Formulas values;
    for (const std::string_view source : sources) values.push_back(value_of(source));
    if (values.size() < 2 || std::ranges::count(values, "") > 0) return {};
    if (opcode == "IADD" && parts.has("64") && !sources[0].starts_with('-') && !sources[1].starts_with('-'))
        return sum_and_carry({joined(values[0], value_of(sources[0], 1)), joined(values[1], value_of(sources[1], 1))});
    if (is_one_of(opcode, {"IADD3", "IADD", "VIADD"}) && !parts.has("64") && !parts.has("16x2"))
        return sum_and_carry(values);
    if (values.size() < 3) return {};
    if (opcode == "IMAD") return multiply_and_add(parts, sources, values);
    if (opcode == "LEA") return shift_and_add(parts, values);
    if (opcode == "SEL" && !parts.has("64")) return {fmt::format("{} ? {} : {}", values[2], values[0], values[1])};
    if (opcode == "LOP3" && sources.size() > 3)
        return {bitwise_function(values, mi::to_number<unsigned>(sources[3], 16).value_or(0))};
    if (opcode == "SHF" && sources[1].starts_with("0x")) return {funnel_shift(parts, values)};
    return {};
}

}  // namespace gpudap::backend::sass
