#include "session/inspection/completions.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "gpu/commands/command.hpp"

namespace gpudap::session {
namespace {

std::size_t size_of_last_word(const std::string& text) {
    const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
    std::size_t start = text.size();
    while (start > 0 && is_in_word(text[start - 1])) --start;
    return text.size() - start;
}

/// This lists the words that could replace the last `word_size` bytes of the console line.
Task<std::set<std::string>> complete_line(Debuggee& debuggee, debugger::Context context, std::string line,
                                          std::size_t word_size) {
    // The debugger does not escape its answer, so only what follows the last quote can be asked about.
    if (const std::size_t quote = line.find_last_of("\"\\\n"); quote != std::string::npos)
        line = "print " + line.substr(quote + 1);
    const std::vector<std::string> lines = co_await debuggee.debugger().symbols().completions(context, line);
    std::set<std::string> words;
    for (const std::string& whole : lines) {
        // A C++ function comes with its parameters, and a library's with its stub.
        const std::string word = whole.substr(std::min(line.size() - word_size, whole.size()));
        if (whole.starts_with(line)) words.insert(word.substr(0, word.find_first_of("(@")));
    }
    co_return words;
}

}  // namespace

Task<Completions> complete(Debuggee& debuggee, debugger::Context context, std::string typed) {
    const std::size_t word_size = size_of_last_word(typed);
    const debugger::Console& console = debuggee.debugger().console();
    const std::optional<std::string> prefixed = debugger::after_command_prefix(typed);
    const std::string_view first_word = debugger::command_word(typed);
    const bool is_command = console.needs_no_prefix(first_word) && typed.substr(first_word.size()).starts_with(' ');

    Completions found{.replaced_size = word_size};
    if (const std::optional<std::vector<std::string>> keywords =
            gpu::keywords_after(typed.substr(0, typed.size() - word_size))) {
        for (const std::string& keyword : *keywords) {
            if (keyword.starts_with(typed.substr(typed.size() - word_size))) found.words.insert(keyword);
        }
    } else if (!typed.empty()) {
        const std::string line = prefixed.value_or(is_command ? typed : "print " + typed);
        found.words = co_await complete_line(debuggee, context, line, word_size);
    }
    if (word_size == typed.size() && !typed.empty()) {
        const std::set<std::string> commands = co_await complete_line(debuggee, context, typed, word_size);
        std::ranges::copy_if(commands, std::inserter(found.words, found.words.end()),
                             [&](const std::string& word) { return console.needs_no_prefix(word); });
        if (std::string_view("gpu").starts_with(typed)) found.words.insert("gpu");
    }
    co_return found;
}

}  // namespace gpudap::session
