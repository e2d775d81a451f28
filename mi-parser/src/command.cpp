#include "mi/command.hpp"

#include <algorithm>
#include <stdexcept>

#include "mi/text.hpp"

namespace gpudap::mi {
namespace {

bool is_plain(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-./,()").find(c) != std::string_view::npos;
}

bool is_control(char c) {
    return static_cast<unsigned char>(c) < 0x20 || c == '\x7f';
}

void require_word(std::string_view word) {
    const auto allowed = [](char c) { return is_plain(c) || c == '@' || c == '*'; };
    if (word.empty() || !std::ranges::all_of(word, allowed)) {
        throw std::invalid_argument(quote(word) + " is not an MI keyword");
    }
}

}  // namespace

Command::Command(std::string_view operation) : text_("-") {
    require_word(operation);
    text_ += operation;
}

Command& Command::word(std::string_view keyword) {
    require_word(keyword);
    (text_ += ' ') += keyword;
    return *this;
}

Command& Command::argument(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        throw std::invalid_argument(quote(text) + " holds a NUL byte, where the debugger would cut it short");
    }
    // Unquoted, "--thread" would be taken for the option of that name.
    if (!text.empty() && text.front() != '-' && std::ranges::all_of(text, is_plain)) return word(text);
    (text_ += ' ') += quote(text);
    return *this;
}

Command& Command::number(std::int64_t value) {
    return word(std::to_string(value));
}

Command& Command::verbatim(std::string_view text) {
    if (std::ranges::any_of(text, is_control)) {
        throw std::invalid_argument(quote(text) + " holds a control character, which the debugger cannot take here");
    }
    (text_ += ' ') += text;
    return *this;
}

}  // namespace gpudap::mi
