#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

struct FloatFormat {
    enum class Scalar : std::uint8_t { half, bfloat, single, wide };

    Scalar scalar = Scalar::single;
    /// Two numbers share the register.
    bool is_pair = false;
    /// The register has only the upper 32 bits of a double, which a load of integers has split.
    bool is_upper_half = false;

    /// The name is that of a PTX type, such as "f16x2".
    static std::optional<FloatFormat> named(std::string_view type);
    int bits() const;
};

/// The text names a register, or is a literal.
struct FloatValue {
    std::string text;
    FloatFormat format;

    bool is_literal() const;
    /// This is 0 unless the text is a float's bits.
    double literal() const;
    bool is_nan_literal() const;
};

/// The text is one of these positive literals, or its negative. A compiler moves a sign from a value into a constant.
bool has_size(std::string_view text, std::initializer_list<std::string_view> sizes);

/// This is what one instruction does with floats.
struct FloatOperation {
    enum class Kind : std::uint8_t {
        /// It may make a NaN or an infinity.
        computes,
        /// The same holds, but each result depends on the operands of the whole warp.
        multiplies_matrices,
        /// Its result is a NaN or an infinity only if an operand is.
        passes,
        /// The result is one of the two operands, as `condition` says.
        selects,
    };

    struct LibraryTest {
        std::string predicate;
        bool picks_if = true;
        FloatValue number;
        /// The test keeps the line of the function's call, which the selection may lose.
        std::size_t instruction = 0;
    };

    Kind kind = Kind::computes;
    std::vector<FloatValue> results;
    std::vector<FloatValue> operands;
    /// This shows it to the user, with "{}" for each operand.
    std::string formula;
    std::string condition;
    /// Where one of these picks a selection's infinite constant, a maths function has computed that from the number.
    std::vector<LibraryTest> library_tests;
    /// It may make a NaN of finite operands.
    bool has_limited_domain = true;
    /// A maths function does not return the one kind of bad number that it makes here. The other kind counts.
    bool has_harmless_infinity = false;
    bool has_harmless_nan = false;

    bool has_nan_literal() const;
    /// The thread's own operands may be good, and its result bad. A matrix product does not count.
    bool may_make_bad_number() const;
};

/// The instruction limits its result to a range, and so gives a number for a NaN or an infinity.
bool clamps(const InstructionParts& parts);
/// The instruction may give a number for an infinity, though never for a NaN.
bool absorbs_infinity(const InstructionParts& parts);

/// There is no result for an instruction that gives no float. A call of a function that has no lines counts as one
/// operation, at the instruction that reads its result.
std::optional<FloatOperation> float_operation_at(const PtxModule& module, std::size_t instruction);

}  // namespace gpudap::backend::probes
