#include "debugger/values/corrections/misleading_names.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <optional>

#include "backend/generated_names.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

/// Linux links and loads no program below this address.
constexpr std::uint64_t lowest_program_address = 0x200000;

std::size_t size_of_first_token(std::string_view text) {
    if (text[0] == '"' || text[0] == '\'') {
        std::size_t at = 1;
        while (at < text.size() && text[at] != text[0]) at += text[at] == '\\' ? 2 : 1;
        return std::min(at + 1, text.size());
    }
    // An address space's name and its `#` stay with the address, which may rightly be small.
    const auto is_in_word = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '#';
    };
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
    return std::max<std::size_t>(size, 1);
}

/// The name may hold any brackets, as in `operator<(A<int>, B<int>)`, so only those of its templates are counted.
std::size_t size_of_symbol(std::string_view text) {
    if (!text.starts_with(" <") || text.starts_with(" <repeats ") || text.starts_with(" <error")) return 0;
    int parentheses = 0;
    int angles = 0;
    for (std::size_t at = 2; at < text.size(); ++at) {
        const bool is_operator = text.substr(0, text.find_last_not_of("<>-=", at) + 1).ends_with("operator");
        parentheses += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
        if (parentheses > 0 || is_operator) continue;
        angles += static_cast<int>(text[at] == '<') - static_cast<int>(text[at] == '>');
        if (angles < 0) return at + 1;
    }
    return 0;
}

}  // namespace

std::string without_misleading_names(std::string_view value) {
    std::string mended;
    while (!value.empty()) {
        const std::string_view token = value.substr(0, size_of_first_token(value));
        value.remove_prefix(token.size());
        const std::optional<std::string> base =
            value.starts_with(" = ") ? backend::base_class_behind(token) : std::nullopt;
        mended += base ? "<" + *base + ">" : std::string(token);
        const std::optional<std::uint64_t> address =
            token.starts_with("0x") ? mi::to_number<std::uint64_t>(token, 16) : std::nullopt;
        if (address && *address < lowest_program_address) value.remove_prefix(size_of_symbol(value));
    }
    return mended;
}

}  // namespace gpudap::debugger
