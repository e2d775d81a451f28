#include "session/launch/shell_words.hpp"

#include <string>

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

bool is_redirection(std::string_view word) {
    return word == "<" || word == ">" || word == "2>";
}

std::optional<std::vector<debugger::ProgramArgument>> split_shell_words(std::string_view line) {
    std::vector<debugger::ProgramArgument> words;
    bool in_word = false;
    bool quoted = false;
    while (!line.empty()) {
        const char c = line.front();
        line.remove_prefix(1);
        if (is_in(c, " \t\r\n")) {
            in_word = false;
            continue;
        }
        const bool ends_word = in_word && is_in(c, "<>") && (quoted || c != '>' || words.back().text != "2");
        if (!in_word || ends_word) {
            words.emplace_back();
            quoted = false;
        }
        debugger::ProgramArgument& word = words.back();
        quoted = quoted || is_in(c, "'\"\\");
        if (is_in(c, "'\"")) {
            if (!take_quoted(c, line, word.text)) return std::nullopt;
        } else if (c == '\\' && !line.empty()) {
            word.text += line.front();
            line.remove_prefix(1);
        } else {
            word.text += c;
        }
        word.is_redirection = is_in(c, "<>");
        in_word = !word.is_redirection;
    }
    return words;
}

}  // namespace gpudap::session
