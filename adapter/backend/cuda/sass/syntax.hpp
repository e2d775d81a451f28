#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend::sass {

struct Parts {
    /// The guard looks like "P0" or "!UP1", and is empty if every thread runs the instruction.
    std::string_view guard;
    /// The mnemonic has its modifiers, as "LD.E.128" does, and the opcode has none.
    std::string_view mnemonic;
    std::string_view opcode;
    std::vector<std::string_view> operands;

    bool has(std::string_view modifier) const;
    /// The text is empty if there are too few operands.
    std::string_view operand(std::size_t index) const { return index < operands.size() ? operands[index] : ""; }
};

Parts split(std::string_view instruction);

/// A register is one of the files R, UR, P and UP, and a number. The constant ones, such as RZ and PT, have no number.
struct Register {
    std::string_view file;
    std::optional<int> number;

    bool is_predicate() const { return file.ends_with('P'); }
    /// This names the register so many places further on, as the debugger's expressions do.
    std::string name(int further = 0) const;
};

/// This looks through signs and modifiers, as in "-R4.reuse" or "!P0".
std::optional<Register> register_in(std::string_view operand);

/// This gives an expression for the 32 bits of a register, a number or a constant, with any sign applied. `word` is 1
/// for the upper half of a 64-bit operand. The text is empty for any other operand.
std::string value_of(std::string_view operand, int word = 0);

/// This splits what stands in an operand's last brackets, as in "[R4.64+0x10]", at its plus signs.
std::vector<std::string_view> terms_in_brackets(std::string_view operand);

}  // namespace gpudap::backend::sass
