#include "expr/literals.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <memory>
#include <string>

#include "base/words.hpp"

namespace gpudap::expr {
namespace {

/// The number must fill the text. `how` is a base or a floating format.
template <typename Number>
std::optional<Number> read_whole(std::string_view text, auto how) {
    Number number{};
    const char* const end = std::to_address(text.end());
    const std::from_chars_result result = std::from_chars(std::to_address(text.begin()), end, number, how);
    return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<Value> read_character(std::string_view inner) {
    constexpr std::string_view escapes = "abefnrtv\\'\"?";
    constexpr std::string_view meanings = "\a\b\x1b\f\n\r\t\v\\'\"?";
    std::optional<unsigned char> code;
    if (inner.size() == 1) {
        code = inner[0];
    } else if (inner.size() == 2 && inner[0] == '\\' && escapes.find(inner[1]) != std::string_view::npos) {
        code = meanings[escapes.find(inner[1])];
    } else if (inner.starts_with("\\x")) {
        code = read_whole<unsigned char>(inner.substr(2), 16);
    } else if (inner.starts_with('\\') && inner.size() <= 4) {
        code = read_whole<unsigned char>(inner.substr(1), 8);
    }
    return code ? convert({Type::unsigned_char, *code}, Type::plain_char) : std::nullopt;
}

std::optional<Value> read_floating(std::string_view text, bool is_hex) {
    if (is_hex && text.find('p') == std::string_view::npos) return std::nullopt;
    if (is_hex) text.remove_prefix(2);
    const std::chars_format format = is_hex ? std::chars_format::hex : std::chars_format::general;
    if (text.ends_with('f')) {
        const std::optional<float> number = read_whole<float>(text.substr(0, text.size() - 1), format);
        return number ? std::optional(Value{.type = Type::single_float, .real = *number}) : std::nullopt;
    }
    const std::optional<double> number = read_whole<double>(text, format);
    return number ? std::optional(Value{.type = Type::double_float, .real = *number}) : std::nullopt;
}

int base_of(std::string_view digits) {
    if (digits.starts_with("0x")) return 16;
    if (digits.starts_with("0b")) return 2;
    return digits.starts_with('0') ? 8 : 10;
}

// A literal has the first type that holds it, of those that its suffix and base allow.
std::optional<Value> read_integer(std::string_view text) {
    const std::string_view digits = text.substr(0, text.find_last_not_of("ul") + 1);
    const std::string_view suffix = text.substr(digits.size());
    if (!is_one_of(suffix, {"", "u", "l", "ul", "lu", "ll", "ull", "llu"})) return std::nullopt;
    const int base = base_of(digits);
    const auto number = read_whole<std::uint64_t>(digits.substr(base == 16 || base == 2 ? 2 : 0), base);
    if (!number) return std::nullopt;

    const bool says_unsigned = suffix.find('u') != std::string_view::npos;
    const auto longs = static_cast<int>(std::ranges::count(suffix, 'l'));
    for (int index = static_cast<int>(Type::signed_int) + (2 * longs); !is_floating(static_cast<Type>(index));
         ++index) {
        const auto type = static_cast<Type>(index);
        const bool is_allowed = is_signed(type) ? !says_unsigned : says_unsigned || base != 10;
        if (is_allowed && can_hold(type, *number)) return Value{type, *number};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Value> read_literal(std::string_view text) {
    if (text == "true" || text == "false") return Value{Type::boolean, text == "true" ? 1 : 0};
    if (text.size() > 2 && text.starts_with('\'')) return read_character(text.substr(1, text.size() - 2));
    if (text.find_first_of(".0123456789") != 0) return std::nullopt;

    std::string number;
    for (const char c : text) {
        if (c != '\'') number += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    const bool is_hex = number.starts_with("0x");
    const bool has_fraction_or_exponent = number.find_first_of(is_hex ? ".p" : ".e") != std::string::npos;
    return has_fraction_or_exponent ? read_floating(number, is_hex) : read_integer(number);
}

}  // namespace gpudap::expr
