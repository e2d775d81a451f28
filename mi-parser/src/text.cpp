#include "mi/text.hpp"

namespace gpudap::mi {
namespace {

bool is_octal(char c) {
    return c >= '0' && c <= '7';
}

char escaped_character(char letter) {
    switch (letter) {
        case 'a': return '\a';
        case 'b': return '\b';
        case 'e': return '\x1b';
        case 'f': return '\f';
        case 'n': return '\n';
        case 'r': return '\r';
        case 't': return '\t';
        case 'v': return '\v';
        default: return letter;
    }
}

/// Reads what follows a backslash.
char read_escape(std::string_view text, std::size_t& at) {
    if (!is_octal(text[at])) return escaped_character(text[at++]);
    int code = 0;
    for (int digits = 0; digits < 3 && at < text.size() && is_octal(text[at]); ++digits) {
        code = (code * 8) + (text[at++] - '0');
    }
    return static_cast<char>(code);
}

}  // namespace

std::string quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '"' || c == '\\') {
            quoted += {'\\', c};
        } else if (c == '\n') {
            quoted += "\\n";
        } else if (byte < 0x20 || byte >= 0x7f) {
            quoted += '\\';
            for (const int shift : {6, 3, 0}) quoted += static_cast<char>('0' + ((byte >> shift) & 7));
        } else {
            quoted += c;
        }
    }
    return quoted += '"';
}

std::optional<std::string> unquote(std::string_view text, std::size_t& position) {
    if (position >= text.size() || text[position] != '"') return std::nullopt;
    std::string result;
    std::size_t at = position + 1;
    if (const std::size_t quote = text.find('"', at); quote != std::string_view::npos) result.reserve(quote - at);
    while (at < text.size()) {
        const std::size_t start = at;
        while (at < text.size() && text[at] != '"' && text[at] != '\\') ++at;
        result.append(text, start, at - start);
        if (at == text.size()) break;
        if (text[at++] == '"') {
            position = at;
            return result;
        }
        if (at < text.size()) result += read_escape(text, at);
    }
    return std::nullopt;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view space = " \t\r\n";
    const std::size_t first = text.find_first_not_of(space);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const unsigned char byte : bytes) (text += digits[byte / 16]) += digits[byte % 16];
    return text;
}

std::string from_hex(std::string_view digits) {
    std::string bytes;
    for (; digits.size() >= 2; digits.remove_prefix(2)) {
        const std::optional<std::uint8_t> byte = to_number<std::uint8_t>(digits.substr(0, 2), 16);
        if (!byte) break;
        bytes += static_cast<char>(*byte);
    }
    return bytes;
}

}  // namespace gpudap::mi
