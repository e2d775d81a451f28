#include "backend/rocm/amdgcn.hpp"

#include <fmt/format.h>

#include <array>
#include <string>
#include <vector>

#include "backend/labelled_text.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// The mnemonic comes first, and then the operands and modifiers.
std::vector<std::string_view> words_of(std::string_view instruction) {
    constexpr std::string_view separators = " \t,";
    std::vector<std::string_view> words;
    for (std::size_t at = instruction.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = instruction.find_first_of(separators, at);
        words.push_back(instruction.substr(at, end - at));
        at = instruction.find_first_not_of(separators, end);
    }
    return words;
}

/// Gives an expression for "v4", "v[4:5]" or "s[0:1]" in the selected lane, and empty text for any other operand.
std::string value_of_operand(std::string_view operand) {
    if (!operand.starts_with('v') && !operand.starts_with('s')) return {};
    const auto one = [file = operand[0]](int number) {
        return fmt::format("(unsigned long)(unsigned)${}{}{}", file, number, file == 'v' ? "[$_lane]" : "");
    };
    if (const std::optional<int> number = mi::to_number<int>(operand.substr(1))) return one(*number);
    const std::optional<int> low = mi::to_number<int>(text_between(operand, "[", ":"));
    return low ? fmt::format("({} << 32 | {})", one(*low + 1), one(*low)) : "";
}

std::uint64_t bytes_moved_by(std::string_view mnemonic) {
    constexpr std::array<std::pair<std::string_view, std::uint64_t>, 12> sizes{{{"128", 16},
                                                                                {"byte", 1},
                                                                                {"8_", 1},
                                                                                {"short", 2},
                                                                                {"b16_", 2},
                                                                                {"u16_", 2},
                                                                                {"i16_", 2},
                                                                                {"x2", 8},
                                                                                {"64", 8},
                                                                                {"x3", 12},
                                                                                {"96", 12},
                                                                                {"x4", 16}}};
    const std::string name = std::string(mnemonic) + "_";

    for (const auto& [sign, size] : sizes) {
        if (name.find(sign) != std::string::npos) return size;
    }
    return 4;
}

}  // namespace

Flow flow_of_amdgcn(std::string_view instruction) {
    const std::vector<std::string_view> words = words_of(instruction);
    const std::string_view mnemonic = words.empty() ? "" : words.front();
    if (mnemonic == "s_barrier" || mnemonic == "s_barrier_wait") return {Flow::Kind::barrier};
    if (mnemonic == "s_endpgm") return {Flow::Kind::exit};
    if (mnemonic.starts_with("s_setpc")) return {Flow::Kind::return_to_caller};
    if (mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch")) return {Flow::Kind::jump};
    return {};
}

std::optional<Access> access_of_amdgcn(std::string_view instruction) {
    const std::vector<std::string_view> words = words_of(instruction);
    const std::string_view mnemonic = words.empty() ? "" : words.front();
    const auto mentions = [mnemonic](std::string_view part) { return mnemonic.find(part) != std::string_view::npos; };
    const bool is_global = mnemonic.starts_with("global_");
    const bool is_load = mentions("_load_");
    // Whether an atomic returns a value, and so where its address stands, depends on a modifier.
    const std::size_t position = is_load ? 2 : 1;
    if ((!is_global && !mnemonic.starts_with("flat_")) || (!is_load && !mentions("_store_")) || words.size() < 3)
        return std::nullopt;

    Access access{.writes = !is_load,
                  .size = bytes_moved_by(mnemonic),
                  .space = is_global ? MemorySpace::global : MemorySpace::generic,
                  .address = value_of_operand(words[position])};
    if (access.address.empty()) return std::nullopt;
    if (is_global && words.size() > 3 && words[3].starts_with("s["))
        access.address += " + " + value_of_operand(words[3]);
    if (const std::optional<int> offset = mi::to_number<int>(text_between(instruction, "offset:", " ")))
        access.address += fmt::format(" + {}", *offset);
    return access;
}

}  // namespace gpudap::backend
