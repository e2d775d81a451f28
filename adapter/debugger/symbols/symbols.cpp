#include "debugger/symbols/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "backend/labelled_text.hpp"
#include "base/files.hpp"
#include "debugger/breakpoints/breakpoint_setter.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// A question about a line takes the debugger up to tens of milliseconds.
constexpr int lines_per_batch = 10;

/// The console knows no escapes in a file's name, only two kinds of quotes.
std::string quoted_for_console(const std::string& file) {
    const char quote = file.find('\'') == std::string::npos ? '\'' : '"';
    if (file.find_first_of(std::string{quote, '\n'}) != std::string::npos)
        throw Error(ErrorId::unsupported,
                    "The debugger cannot look into a file whose name has a line break, or both kinds of quotes.");
    return quote + file + quote;
}

}  // namespace

Task<std::vector<mi::Library>> Symbols::libraries() {
    const link::Reply reply = co_await channel_.send(mi::commands::list_libraries(), link::Effect::control);
    co_return mi::read_libraries(reply.require());
}

Task<std::vector<std::string>> Symbols::source_files() {
    const link::Reply reply = co_await channel_.send(mi::commands::list_source_files(), link::Effect::control);
    const std::vector<std::string> listed = mi::read_source_files(reply.require());
    const std::set<std::string> unique(listed.begin(), listed.end());
    co_return std::vector<std::string>(unique.begin(), unique.end());
}

Task<std::vector<std::string>> Symbols::namesakes_of(std::string path) {
    return debugger::namesakes_of(channel_, std::move(path));
}

// `-symbol-list-lines` is quicker, but sees only the first of a file's line tables: the host's, and not the GPU's.
Task<std::vector<int>> Symbols::lines_with_code(std::string file, int first, int last, Work& work) {
    const std::string question = "info line -source " + quoted_for_console(file) + " -line ";
    const Context anywhere;
    std::vector<int> found;
    for (std::int64_t start = first; start <= last; start += lines_per_batch) {
        work.advance(static_cast<std::size_t>(start - first), static_cast<std::size_t>(last - first) + 1);
        std::vector<std::string> questions;
        for (std::int64_t line = start; line <= last && line < start + lines_per_batch; ++line)
            questions.push_back(question + std::to_string(line));
        const std::vector<link::Reply> replies = co_await selection_.read_console(anywhere, questions);
        for (std::size_t index = 0; index < replies.size(); ++index) {
            const link::Reply& reply = replies[index];
            if (reply.not_recorded()) reply.require();
            // Any other answer is that the file is unknown, or has no code from here on.
            if (reply.console.find(" at address ") == std::string::npos) co_return found;
            if (reply.console.find(" starts at address ") != std::string::npos)
                found.push_back(static_cast<int>(start) + static_cast<int>(index));
        }
    }
    co_return found;
}

// An answer reads `Line 9 of "a.cu" starts at address 0x10 <f+16> and ends at 0x50 <f+80>.`
Task<std::set<std::uint64_t>> Symbols::last_instructions_in_line(std::uint64_t address) {
    std::set<std::uint64_t> addresses;
    for (std::string first_line;;) {
        const link::Reply reply =
            co_await channel_.send_quietly(mi::commands::console(fmt::format("info line *{:#x}", address)));
        const std::string line = reply.console.substr(0, reply.console.find(" starts at "));
        const auto end = mi::to_number<std::uint64_t>(backend::text_between(reply.console, " ends at 0x", " "), 16);
        if (first_line.empty()) first_line = line;
        if (!end || *end <= address || line != first_line) co_return addresses;
        address = *end;
        addresses.insert(address - instructions_.instruction_size());
    }
}

Task<std::vector<Symbols::CodeSymbol>> Symbols::symbols_at(std::vector<std::uint64_t> addresses) {
    std::vector<std::string> lines;
    lines.reserve(addresses.size());
    for (const std::uint64_t address : addresses) lines.push_back(fmt::format("info symbol {:#x}", address));
    const Context anywhere;
    const std::vector<link::Reply> replies = co_await selection_.read_console(anywhere, lines);
    std::vector<CodeSymbol> symbols(replies.size());
    // An answer reads "clock64 + 48 in section .text.clock64 of FILE".
    constexpr std::string_view label = " in section ";
    for (std::size_t index = 0; index < replies.size(); ++index) {
        replies[index].require();
        const std::string& text = replies[index].console;
        const std::size_t found = text.find(label);
        if (found == std::string::npos) continue;
        const std::string rest = text.substr(found + label.size());
        const std::string_view offset = backend::text_between(std::string_view(text).substr(0, found), " + ", "\n");
        symbols[index] = {text.substr(0, std::min(found, text.find(" + "))), rest.substr(0, rest.find_first_of(" \n")),
                          mi::to_number<std::uint64_t>(offset).value_or(0),
                          std::string(backend::text_between(rest, " of ", "\n"))};
    }
    co_return symbols;
}

Task<std::optional<mi::SourceLine>> Symbols::first_line_of(std::uint64_t address) {
    const Context anywhere;
    std::vector<std::string> lines{fmt::format("info symbol {:#x}", address)};
    const std::vector<link::Reply> symbol = co_await selection_.read_console(anywhere, lines);
    const std::uint64_t offset =
        mi::to_number<std::uint64_t>(backend::text_between(symbol[0].console, " + ", " in section")).value_or(0);
    lines = {fmt::format("info line *{:#x}", address - offset)};
    const std::vector<link::Reply> start = co_await selection_.read_console(anywhere, lines);
    const std::optional<int> line = mi::to_number<int>(backend::text_between(start[0].console, "Line ", " of "));
    if (!line) co_return std::nullopt;
    co_return mi::SourceLine{std::string(backend::text_between(start[0].console, " of \"", "\"")), *line};
}

Task<std::vector<std::uint64_t>> Symbols::on_gpu(std::vector<std::uint64_t> addresses) {
    std::vector<std::uint64_t> unknown = addresses;
    std::erase_if(unknown, [this](std::uint64_t address) { return is_on_gpu_.contains(address); });
    const std::vector<CodeSymbol> symbols = co_await symbols_at(unknown);
    for (std::size_t index = 0; index < unknown.size(); ++index)
        is_on_gpu_[unknown[index]] = instructions_.is_code_section(symbols[index].section);
    std::erase_if(addresses, [this](std::uint64_t address) { return !is_on_gpu_[address]; });
    co_return addresses;
}

Task<std::vector<std::string>> Symbols::completions(Context context, std::string line) {
    const link::Reply reply = co_await selection_.read(context, mi::commands::complete(line));
    co_return mi::read_each(reply.require()["matches"], [](const mi::Value& match) { return match.text(); });
}

Task<std::optional<std::string>> Symbols::list_source(std::string file) {
    std::vector<link::Request> requests;
    requests.push_back({.command = mi::commands::console("list " + quoted_for_console(file) + ":1,100000000"),
                        .effect = link::Effect::unrecorded,
                        .captures_console = true});
    const std::vector<link::Reply> replies = co_await channel_.send(std::move(requests));
    // Each line is its number, a tab and its text. A file that is missing gets one such line, in a warning or not.
    std::istringstream listing(replies[0].console);
    std::string text;
    int count = 0;
    for (std::string line; std::getline(listing, line);) {
        const std::string number = fmt::format("{}\t", count + 1);
        if (!line.starts_with(number)) continue;
        text += line.substr(number.size()) + "\n";
        ++count;
    }
    const bool is_complaint = count == 1 && (text.starts_with("in ") || text.ends_with("No such file or directory.\n"));
    if (count == 0 || is_complaint) co_return std::nullopt;
    co_return text;
}

Task<std::optional<std::string>> Symbols::fetch_from_target(std::string file) {
    const PrivateFolder folder;
    const link::Reply reply =
        co_await channel_.send(mi::commands::fetch_file(file, folder / "source"), link::Effect::unrecorded);
    if (reply.failed()) co_return std::nullopt;
    co_return read_file(folder / "source");
}

}  // namespace gpudap::debugger
