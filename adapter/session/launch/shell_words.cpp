#include "session/launch/shell_words.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace gpudap::session {
namespace {

bool is_in(char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
}

/// Moves the rest of a quoted part, whose opening quote has been taken, from `line` to `word`.
bool take_quoted(char quote, std::string_view& line, std::string& word) {
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == quote) {
            line.remove_prefix(at + 1);
            return true;
        }
        if (quote == '"' && line[at] == '\\' && at + 1 < line.size() && is_in(line[at + 1], "\"\\$`")) ++at;
        word += line[at];
    }
    return false;
}

}  // namespace

std::string_view leading_operator(std::string_view text) {
    // A longer number is an argument, as it is to sh, unless it names a descriptor to close.
    const std::size_t number = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::size_t digits = text.substr(number).starts_with("<&-") ? number : std::min<std::size_t>(number, 1);
    for (const std::string_view sign : {"&>>", "&>", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"}) {
        if (text.substr(digits).starts_with(sign) && (digits == 0 || sign.front() != '&'))
            return text.substr(0, digits + sign.size());
    }
    return {};
}

std::optional<std::vector<debugger::ProgramArgument>> split_shell_words(std::string_view line) {
    std::vector<debugger::ProgramArgument> words;
    bool in_word = false;
    while (!line.empty()) {
        const char c = line.front();
        // A digit names a stream only at the start of a word.
        if (const std::string_view sign = leading_operator(line); !sign.empty() && (!in_word || is_in(c, "<>&"))) {
            words.push_back({std::string(sign), true});
            line.remove_prefix(sign.size());
            in_word = false;
            continue;
        }
        line.remove_prefix(1);
        if (is_in(c, " \t\r\n")) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) words.emplace_back();
        debugger::ProgramArgument& word = words.back();
        if (is_in(c, "'\"")) {
            if (!take_quoted(c, line, word.text)) return std::nullopt;
        } else if (c == '\\' && !line.empty()) {
            word.text += line.front();
            line.remove_prefix(1);
        } else {
            word.text += c;
        }
    }
    return words;
}

}  // namespace gpudap::session
