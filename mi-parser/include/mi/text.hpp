// This header spells and reads MI's strings and numbers.
#pragma once

#include <charconv>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gpudap::mi {

/// Spells `text` as a C string in printable ASCII, so that it stays one argument on one line whatever it holds.
std::string quote(std::string_view text);

/// Reads the C string whose opening quote is at `position`, and moves `position` past its closing quote.
/// Gives nothing, and leaves `position` alone, if there is no such string. The bytes need not be UTF-8.
std::optional<std::string> unquote(std::string_view text, std::size_t& position);

/// Gives nothing unless the whole of `text` is a number. Base 16 takes an optional `0x`.
template <typename Number>
std::optional<Number> to_number(std::string_view text, int base = 10) {
    if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
    Number number{};
    const char* const first = std::to_address(text.begin());
    const char* const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(first, last, number, base);
    if (error != std::errc() || end != last) return std::nullopt;
    return number;
}

std::string_view trim(std::string_view text);

/// Each byte is two hexadecimal digits. Reading ends at the first pair that is not.
std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view digits);

}  // namespace gpudap::mi
