#include "backend/cuda/sass/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "backend/labelled_text.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::sass {
namespace {

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text = mi::trim(text.substr(word.size()));
    return word;
}

/// A kernel's parameters start here or later in bank 0. A dump has them even when it has no other constants.
constexpr std::uint64_t lowest_parameter = 0x160;

std::string constant_value(std::string_view operand, int word) {
    const std::string_view bank = text_between(operand, "[", "]");
    std::string offset = std::to_string(4 * word);
    bool is_parameter = false;
    for (const std::string_view term : terms_in_brackets(operand)) {
        const std::string value = value_of(term);
        if (value.empty()) return {};
        offset += " + " + value;
        is_parameter = is_parameter || (bank == "0x0" && mi::to_number<std::uint64_t>(term, 16) >= lowest_parameter);
    }
    return is_parameter ? fmt::format("*(@parameter unsigned*)({})", offset)
                        : fmt::format("*$_cuda_const_bank({}, {})", bank, offset);
}

}  // namespace

bool Parts::has(std::string_view modifier) const {
    return (std::string(mnemonic) + ".").find(fmt::format(".{}.", modifier)) != std::string::npos;
}

Parts split(std::string_view instruction) {
    std::string_view rest = mi::trim(instruction.substr(0, instruction.find(';')));
    Parts parts;
    if (rest.starts_with('@')) parts.guard = take_word(rest).substr(1);
    parts.mnemonic = take_word(rest);
    parts.opcode = parts.mnemonic.substr(0, parts.mnemonic.find('.'));
    while (!rest.empty()) {
        std::string_view operand = mi::trim(rest.substr(0, rest.find(',')));
        // cuda-gdb leaves out the comma before an address, as in "R2[R0]".
        if (register_in(operand.substr(0, operand.find('[')))) operand = operand.substr(0, operand.find('['));
        parts.operands.push_back(operand);
        rest = mi::trim(rest.substr(operand.size()));
        if (rest.starts_with(',')) rest = mi::trim(rest.substr(1));
    }
    return parts;
}

std::string Register::name(int further) const {
    return fmt::format("${}{}", file, number.value_or(0) + further);
}

std::optional<Register> register_in(std::string_view operand) {
    operand.remove_prefix(std::min(operand.find_first_not_of("-~!|"), operand.size()));
    operand = operand.substr(0, operand.find_first_of(".| "));
    const std::size_t size = operand.starts_with('U') ? 2 : 1;
    if (operand.size() <= size || (operand[size - 1] != 'R' && operand[size - 1] != 'P')) return std::nullopt;
    const Register found{operand.substr(0, size), mi::to_number<int>(operand.substr(size))};
    if (!found.number && operand.substr(size) != (found.is_predicate() ? "T" : "Z")) return std::nullopt;
    return found;
}

std::string value_of(std::string_view operand, int word) {
    if (operand.starts_with("0x")) return word == 0 ? std::string(operand) : "0";
    if (operand.starts_with("-0x"))
        return word == 0 ? fmt::format("(unsigned long)(unsigned){}", operand) : "0xffffffff";
    const std::string_view sign = operand.substr(0, operand.find_first_not_of("-~!"));
    operand.remove_prefix(sign.size());
    std::string value;
    if (const std::optional<Register> named = register_in(operand); named && !operand.starts_with('|')) {
        if (!named->number && sign.empty()) return named->is_predicate() ? "1" : "0";
        value = named->number ? named->name(word) : std::to_string(static_cast<int>(named->is_predicate()));
    } else if (operand.starts_with("c[")) {
        value = constant_value(operand, word);
    }
    if (value.empty()) return {};
    // A subtraction adds the complement and one, and carries as that sum does.
    if (sign == "-") return fmt::format("((unsigned long)(unsigned)~{} + 1)", value);
    return fmt::format("(unsigned long)(unsigned){}{}", sign, value);
}

std::vector<std::string_view> terms_in_brackets(std::string_view operand) {
    std::vector<std::string_view> terms;
    const std::size_t open = operand.rfind('[');
    if (open == std::string_view::npos) return terms;
    for (std::string_view rest = text_between(operand.substr(open), "[", "]"); !rest.empty();) {
        terms.push_back(rest.substr(0, rest.find('+')));
        rest.remove_prefix(std::min(terms.back().size() + 1, rest.size()));
    }
    return terms;
}

}  // namespace gpudap::backend::sass
