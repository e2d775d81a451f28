// A debugger can call nothing on a GPU, so the common maths functions are spelled out in arithmetic that it can do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpudap::expr {

struct MathsFunction {
    enum class Kind : std::uint8_t {
        /// These three are constants, and are not called.
        null_pointer,
        not_a_number,
        infinity,

        identity,
        is_nan,
        is_infinite,
        is_finite,
        sign_of_infinity,
        magnitude,
        square_root,
        round_to_half,
        round_to_bfloat,
        half_of_bits,
        bfloat_of_bits,

        /// The rest take two arguments.
        minimum,
        maximum,
        /// Unlike those, `std::min` and `std::max` keep their first argument unless the second beats it.
        first_unless_less,
        first_unless_greater,
    };
    /// This says what the arguments are converted to.
    enum class Takes : std::uint8_t {
        any_number,
        /// An integer becomes a `double`, and a floating type stays as it is.
        real,
        single,
        /// These become a `float`. The last two are the members of a pair.
        float16,
        low_float16,
        high_float16,
    };

    Kind kind = Kind::identity;
    Takes takes = Takes::any_number;

    std::size_t arity() const;
    bool takes_float16() const { return takes >= Takes::float16; }
};

/// This knows the functions and constants of <cmath>, with or without `std::`, and the null pointer, which the debugger
/// lacks.
std::optional<MathsFunction> standard_maths_function(std::string_view name);

/// The text evaluates each argument once, into a variable of the debugger's. Calls that nest need different `serial`s.
std::string spell_out(MathsFunction function, std::span<const std::string> arguments, std::size_t serial);

/// These spell out the `float` that a 16-bit float stands for, from an expression for its bits.
std::string half_from_bits(const std::string& bits, std::size_t serial);
std::string bfloat_from_bits(const std::string& bits, std::size_t serial);

}  // namespace gpudap::expr
