#include <algorithm>
#include <cctype>
#include <iterator>
#include <set>

#include "dap/handlers/handlers.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::dap::handlers {
namespace {

/// The start of UTF-8 `text` that is `units` UTF-16 code units long.
std::string up_to_column(const std::string& text, std::int32_t units) {
    std::size_t size = 0;
    for (; size < text.size(); ++size) {
        const auto byte = static_cast<unsigned char>(text[size]);
        if ((byte & 0xc0) == 0x80) continue;
        if (units <= 0) break;
        units -= byte >= 0xf0 ? 2 : 1;
    }
    return text.substr(0, size);
}

std::size_t size_of_last_word(const std::string& text) {
    const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
    std::size_t start = text.size();
    while (start > 0 && is_in_word(text[start - 1])) --start;
    return text.size() - start;
}

/// The words that could stand where the last `word_size` bytes of the console line are.
Task<std::set<std::string>> complete_line(Session& session, debugger::Context context, std::string line,
                                          std::size_t word_size) {
    // The debugger does not escape its answer, so only what follows the last quote can be asked about.
    if (const std::size_t quote = line.find_last_of("\"\\\n"); quote != std::string::npos)
        line = "print " + line.substr(quote + 1);
    const std::vector<std::string> lines = co_await session.debugger().symbols().completions(context, line);
    std::set<std::string> words;
    for (const std::string& whole : lines) {
        // A C++ function comes with its parameters, and a library's with its stub.
        const std::string word = whole.substr(std::min(line.size() - word_size, whole.size()));
        if (whole.starts_with(line)) words.insert(word.substr(0, word.find_first_of("(@")));
    }
    co_return words;
}

}  // namespace

Task<protocol::CompletionsResponse> completions(Session& session, protocol::CompletionsArguments arguments) {
    const std::string typed = up_to_column(arguments.text, arguments.column - session.client().first_column());
    const std::size_t word_size = size_of_last_word(typed);
    const debugger::Context context = session.context(arguments.frame);
    const debugger::Console& console = session.debugger().console();
    const std::optional<std::string> prefixed = debugger::after_command_prefix(typed);
    const std::string_view first_word = debugger::command_word(typed);
    const bool is_command = console.needs_no_prefix(first_word) && typed.substr(first_word.size()).starts_with(' ');

    std::set<std::string> words;
    if (const std::optional<std::vector<std::string>> keywords =
            gpu::keywords_after(typed.substr(0, typed.size() - word_size))) {
        for (const std::string& keyword : *keywords) {
            if (keyword.starts_with(typed.substr(typed.size() - word_size))) words.insert(keyword);
        }
    } else if (!typed.empty()) {
        const std::string line = prefixed.value_or(is_command ? typed : "print " + typed);
        words = co_await complete_line(session, context, line, word_size);
    }
    if (word_size == typed.size() && !typed.empty()) {
        const std::set<std::string> commands = co_await complete_line(session, context, typed, word_size);
        std::ranges::copy_if(commands, std::inserter(words, words.end()),
                             [&](const std::string& word) { return console.needs_no_prefix(word); });
        if (std::string_view("gpu").starts_with(typed)) words.insert("gpu");
    }
    const auto length = static_cast<std::int32_t>(word_size);
    protocol::CompletionsResponse response{{words.begin(), words.end()}, arguments.column - length, length};
    co_return response;
}

}  // namespace gpudap::dap::handlers
