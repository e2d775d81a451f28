#include "probes/ptx_operations.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>

#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::test {
namespace {

using Bits = std::uint64_t;
using PtxType = Opcode::Type;

[[noreturn]] void unknown(const Opcode& opcode) {
    throw std::runtime_error("The interpreter lacks a form of " + std::string(opcode.name));
}

long double real_in(Bits bits, PtxType type) {
    if (!type.is_float())
        return type.letter == 's' ? static_cast<long double>(static_cast<std::int64_t>(type.extend(bits)))
                                  : type.extend(bits);
    if (type.bits == 64) return std::bit_cast<double>(bits);
    if (type.bits == 32 || type.letter == 'h')
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits << (32 - type.bits)));
    return std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits));
}

Bits bits_of_real(long double real, PtxType type) {
    if (type.bits == 64) return std::bit_cast<Bits>(static_cast<double>(real));
    if (type.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(real));
    if (type.letter == 'f') return std::bit_cast<std::uint16_t>(static_cast<_Float16>(real));
    // A bfloat16 has 8 significant bits, and no finer step than that of its smallest normal number.
    const int step = std::isfinite(real) && real != 0 ? std::max(std::ilogb(real), -126) - 7 : 0;
    return std::bit_cast<std::uint32_t>(
               static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(real, -step)), step))) >>
           16;
}

Bits converted(const Opcode& opcode, Bits value) {
    const PtxType to = opcode.types.at(0);
    const PtxType from = opcode.types.at(1);
    if (!to.is_float() && !from.is_float()) return to.extend(from.extend(value));
    long double real = real_in(value, from);
    if (opcode.has("rzi")) real = std::trunc(real);
    if (opcode.has("rmi")) real = std::floor(real);
    if (opcode.has("rni")) real = std::nearbyint(real);
    if (opcode.has("sat") && to.is_float()) real = std::isnan(real) ? 0 : std::clamp(real, 0.0L, 1.0L);
    if (to.is_float()) return bits_of_real(real, to);
    const long double end = std::ldexp(1.0L, to.bits - (to.letter == 's' ? 1 : 0));
    const long double clamped = std::isnan(real) ? 0 : std::clamp(real, to.letter == 's' ? -end : 0, end - 1);
    return clamped < 0 ? static_cast<Bits>(static_cast<std::int64_t>(clamped)) : static_cast<Bits>(clamped);
}

bool compared(const Opcode& opcode, long double left, long double right) {
    const std::string_view test = opcode.modifiers.at(0);
    if (std::isunordered(left, right)) return test == "nan" || (test.size() == 3 && test.back() == 'u');
    const std::string_view order = test.substr(0, 2);
    if (order == "eq") return left == right;
    if (order == "ne") return left != right;
    if (order == "lt") return left < right;
    if (order == "le") return left <= right;
    if (order == "gt") return left > right;
    if (order == "ge") return left >= right;
    if (!is_one_of(test, {"nan", "num"})) unknown(opcode);
    return test == "num";
}

/// The approximate instructions are exact here.
template <typename Real>
Real real_result(const Opcode& opcode, Real a, Real b, Real c) {
    const std::string_view name = opcode.name;
    if (name == "fma") return std::fma(a, b, c);
    if (name == "rcp") return 1 / a;
    if (name == "rsqrt") return 1 / std::sqrt(a);
    if (name == "ex2") return std::exp2(a);
    if (name == "lg2") return std::log2(a);
    if (name == "sin") return std::sin(a);
    if (name == "cos") return std::cos(a);
    if (name == "tanh") return std::tanh(a);
    if (name == "copysign") return std::copysign(b, a);
    if (name == "add") return a + b;
    if (name == "sub") return a - b;
    if (name == "mul") return a * b;
    // The quick division multiplies by the inverse, which is 0 for the largest divisors.
    if (name == "div")
        return opcode.has("approx") && std::abs(b) > 0x1p126 ? a * std::copysign(decltype(a)(), b) : a / b;
    if (name == "neg") return -a;
    if (name == "abs") return std::abs(a);
    if (name == "sqrt") return std::sqrt(a);
    if (name == "min") return std::fmin(a, b);
    if (name != "max") unknown(opcode);
    return std::fmax(a, b);
}

template <typename Real>
Bits rounded_result(const Opcode& opcode, PtxType type, std::array<Bits, 3> operands) {
    const auto flushed = [&opcode](Real real) {
        return opcode.has("ftz") && std::fpclassify(real) == FP_SUBNORMAL ? std::copysign(Real{0}, real) : real;
    };
    // The compiler must not move the arithmetic out from between the changes of the rounding mode.
    const volatile Real a = flushed(static_cast<Real>(real_in(operands[0], type)));
    const volatile Real b = flushed(static_cast<Real>(real_in(operands[1], type)));
    const volatile Real c = flushed(static_cast<Real>(real_in(operands[2], type)));
    if (opcode.has("rz") || opcode.has("rm")) std::fesetround(opcode.has("rz") ? FE_TOWARDZERO : FE_DOWNWARD);
    const volatile Real result = real_result<Real>(opcode, a, b, c);
    std::fesetround(FE_TONEAREST);
    return bits_of_real(flushed(result), type);
}

std::optional<Bits> bitwise_result(std::string_view name, PtxType type, Bits a, Bits b, Bits c) {
    const Bits places = std::min<Bits>(static_cast<std::uint32_t>(b), 64);
    const Bits fill = type.letter == 's' && static_cast<std::int64_t>(a) < 0 ? ~Bits{0} : 0;
    if (name == "and") return a & b;
    if (name == "or") return a | b;
    if (name == "xor") return a ^ b;
    if (name == "not") return ~a;
    if (name == "popc") return std::popcount(a);
    if (name == "clz") return std::countl_zero(a) - (64 - type.bits);
    if (name == "shf") return (((b << 32) | a) << (c % 32)) >> 32;
    if (name == "shl") return places == 64 ? 0 : a << places;
    if (name == "shr") return places == 64 ? fill : ((a ^ fill) >> places) ^ fill;
    if (name == "bfe") return PtxType{type.letter, static_cast<int>(std::min<Bits>(c, 64))}.extend(a >> places);
    return std::nullopt;
}

Bits integer_result(const Opcode& opcode, PtxType type, Bits first, Bits second, Bits third) {
    using Wide = __int128;
    const auto widen = [type](Bits bits) {
        return type.letter == 's' ? Wide{static_cast<std::int64_t>(type.extend(bits))} : Wide{type.extend(bits)};
    };
    const Wide a = widen(first);
    const Wide b = widen(second);
    const std::string_view name = opcode.name;
    if (const std::optional<Bits> result = bitwise_result(name, type, type.extend(first), second, third))
        return *result;
    if (name == "add") return first + second;
    if (name == "sub") return first - second;
    if (name == "neg") return 0 - first;
    if (name == "abs") return a < 0 ? 0 - first : first;
    if (name == "min") return a < b ? first : second;
    if (name == "max") return a > b ? first : second;
    // The manual leaves the result of a division by zero open.
    if (name == "div") return static_cast<Bits>(b == 0 ? 0x5a5a5a5a : a / b);
    if (name == "rem") return static_cast<Bits>(b == 0 ? 0x5a5a5a5a : a % b);
    if (!is_one_of(name, {"mul", "mad"})) unknown(opcode);
    if (opcode.has("hi")) return static_cast<Bits>((a * b) >> type.bits) + third;
    return (type.extend(first) * type.extend(second)) + third;
}

}  // namespace

Bits Opcode::Type::extend(Bits value) const {
    const int spare = 64 - bits;
    return letter == 's' ? static_cast<Bits>(static_cast<std::int64_t>(value << spare) >> spare)
                         : value << spare >> spare;
}

Opcode::Opcode(std::string_view text) : name(text.substr(0, text.find('.'))) {
    for (text.remove_prefix(name.size()); !text.empty();) {
        const std::string_view part = text.substr(1, text.find('.', 1) - 1);
        text.remove_prefix(part.size() + 1);
        const std::optional<int> bits = mi::to_number<int>(part.substr(1));
        if (part == "f16x2") {
            types.push_back({'f', 16});
            is_for_pairs = true;
        } else if (part == "pred" || part == "bf16") {
            types.push_back(part == "pred" ? Type{'p', 1} : Type{'h', 16});
        } else if (bits && part[0] != 'v') {
            types.push_back({part[0], *bits});
        } else {
            modifiers.push_back(part);
        }
    }
}

bool Opcode::has(std::string_view modifier) const {
    return std::ranges::count(modifiers, modifier) > 0;
}

Bits compute_instruction(const Opcode& opcode, std::span<const Bits> operands) {
    if (opcode.types.empty()) unknown(opcode);
    const PtxType type = opcode.types.back();
    const Bits a = operands[0];
    const Bits b = operands.size() > 1 ? operands[1] : 0;
    const Bits c = operands.size() > 2 ? operands[2] : 0;
    if (opcode.is_for_pairs) {
        Opcode single = opcode;
        single.is_for_pairs = false;
        return compute_instruction(single, operands) |
               (compute_instruction(single, std::array{a >> 16, b >> 16, c >> 16}) << 16);
    }
    if (opcode.name == "set") return bits_of_real(compared(opcode, real_in(a, type), real_in(b, type)) ? 1 : 0, type);
    if (opcode.name == "mov") return type.extend(a);
    if (opcode.name == "selp") return type.extend(c != 0 ? a : b);
    if (opcode.name == "cvt") return converted(opcode, a);
    if (opcode.name == "setp") {
        const auto holds = static_cast<Bits>(compared(opcode, real_in(a, type), real_in(b, type)));
        return opcode.has("and") ? holds & c : holds | c;
    }
    if (opcode.name == "bfi") {
        const Bits field = PtxType{'b', static_cast<int>(operands[3])}.extend(~Bits{0}) << c;
        return type.extend((b & ~field) | ((a << c) & field));
    }
    if (opcode.name == "testp") {
        const long double real = real_in(a, type);
        return static_cast<Bits>((opcode.has("notanumber") && std::isnan(real)) ||
                                 (opcode.has("infinite") && std::isinf(real)) ||
                                 (opcode.has("finite") && std::isfinite(real)));
    }
    if (type.is_float())
        return type.bits == 64 ? rounded_result<double>(opcode, type, {a, b, c})
                               : rounded_result<float>(opcode, type, {a, b, c});
    const Bits result = integer_result(opcode, type, a, b, c);
    return opcode.has("wide") ? result : type.extend(result);
}

Bits compute_with_carry(const Opcode& opcode, std::span<const Bits> operands, bool& carry) {
    constexpr PtxType word{'u', 32};
    if (opcode.types.at(0).bits != word.bits) unknown(opcode);
    Bits first = word.extend(operands[0]);
    if (opcode.name.starts_with("mad"))
        first = word.extend((first * word.extend(operands[1])) >> (opcode.has("hi") ? 32 : 0));
    const Bits second = word.extend(operands.back()) + (opcode.name.ends_with('c') && carry ? 1 : 0);
    const Bits result = opcode.name.starts_with("sub") ? first - second : first + second;
    if (opcode.has("cc")) carry = result != word.extend(result);
    return word.extend(result);
}

}  // namespace gpudap::test
