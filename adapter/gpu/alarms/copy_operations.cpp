#include "gpu/alarms/copy_operations.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/words.hpp"
#include "debugger/values/value_text.hpp"
#include "gpu/buffers/maths_on_values.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::uint32_t sign_of_float = 0x80000000;
constexpr std::uint32_t nan_of_gpu = 0x7fffffff;
/// A half has so many fewer bits in its fraction than a float, as tf32 has.
constexpr int dropped_bits = 13;

double number_in(std::string_view type, std::uint64_t bits) {
    if (type == "f16") return debugger::from_half(static_cast<std::uint16_t>(bits));
    if (type == "bf16") return debugger::from_bfloat(static_cast<std::uint16_t>(bits));
    return type == "f32" ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::uint64_t bits_of(std::string_view type, double number) {
    const auto as_float = [](float value) {
        return std::isnan(value) ? nan_of_gpu : std::bit_cast<std::uint32_t>(value);
    };
    if (type == "f64") return std::bit_cast<std::uint64_t>(number);
    if (type == "f32") return as_float(static_cast<float>(number));
    if (type == "bf16") return as_float(rounded_to_bfloat(number)) >> 16;
    // The factor gives a float the bias of a half's exponent.
    const std::uint32_t bits = as_float(rounded_to_half(number) * 0x1p-112F);
    return ((bits & sign_of_float) >> 16) | ((bits >> dropped_bits) & 0x7fff);
}

std::uint64_t rounded_to_tf32(std::uint64_t bits) {
    constexpr std::uint64_t dropped = (1 << dropped_bits) - 1;
    if (std::isnan(number_in("f32", bits))) return nan_of_gpu & ~dropped;
    return (bits + (dropped >> 1) + ((bits >> dropped_bits) & 1)) & ~dropped;
}

std::uint64_t reduce_floats(std::string_view operation, std::string_view type, std::uint64_t old, std::uint64_t sent) {
    const double left = number_in(type, old);
    const double right = number_in(type, sent);
    if (operation == "add") return bits_of(type, left + right);
    if (std::isnan(left) || std::isnan(right)) return bits_of(type, std::fmin(left, right));
    const bool is_less = left < right || (left == right && std::signbit(left));
    return is_less == (operation == "min") ? old : sent;
}

std::uint64_t reduce_integers(std::string_view operation, std::uint64_t sign, std::uint64_t old, std::uint64_t sent) {
    if (operation == "add") return old + sent;
    if (operation == "inc") return old >= sent ? 0 : old + 1;
    if (operation == "dec") return std::min(old - 1, sent);
    if (operation == "and") return old & sent;
    if (operation == "or") return old | sent;
    if (operation == "xor") return old ^ sent;
    return ((old ^ sign) < (sent ^ sign)) == (operation == "min") ? old : sent;
}

}  // namespace

std::optional<std::string> result_of_copy(std::string_view operation, std::string_view type, std::string_view before,
                                          std::string sent) {
    if (operation.empty()) return sent;
    std::size_t size = 0;
    for (const std::size_t each : {2, 4, 8}) size += type.ends_with(std::to_string(8 * each)) ? each : 0;
    if (size == 0 || before.size() != sent.size() || sent.size() % size != 0) return std::nullopt;
    const std::uint64_t sign = type.starts_with('s') ? std::uint64_t{1} << ((8 * size) - 1) : 0;
    for (std::size_t at = 0; at < sent.size(); at += size) {
        std::uint64_t old = 0;
        std::uint64_t bits = 0;
        before.copy(reinterpret_cast<char*>(&old), size, at);
        sent.copy(reinterpret_cast<char*>(&bits), size, at);
        if (operation == "tf32") {
            bits = rounded_to_tf32(bits);
        } else {
            bits = contains(type, "f") ? reduce_floats(operation, type, old, bits)
                                       : reduce_integers(operation, sign, old, bits);
        }
        sent.replace(at, size, reinterpret_cast<const char*>(&bits), size);
    }
    return sent;
}

}  // namespace gpudap::gpu
