#include "gpu/commands/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/words.hpp"
#include "expr/forms.hpp"
#include "expr/lexer.hpp"
#include "expr/parser.hpp"
#include "mi/text.hpp"

namespace gpudap::gpu {
namespace {

struct Usage {
    std::string_view word;
    std::string_view arguments;
    std::string_view meaning;
};

constexpr std::array<Usage, 17> usages{{
    {"focus", " [device D] [kernel K] [block B] [thread T | warp W lane L]",
     "Moves the GPU focus, or shows it. B and T are 5, 5,1 or (5,1,0). What is left out stays as it is."},
    {"next", " thread|warp|block", "Moves the focus to the next one that is resident."},
    {"previous", " thread|warp|block", "Moves it back."},
    {"goto", " block B thread T", "Runs on until that thread is at the current line. It takes what 'gpu focus' takes."},
    {"pin", " [COORDINATES]", "Keeps a thread in the thread list. It takes what 'gpu focus' takes."},
    {"unpin", " [COORDINATES|all]", "Takes it out again."},
    {"where", "", "Groups all resident threads by source line."},
    {"kernels", "", "Lists the kernels that are running."},
    {"warps", "", "Lists the warps of the block."},
    {"lanes", "", "Lists the lanes of the warp."},
    {"across", " [warp|block] EXPRESSION",
     "Shows a value in every thread of the warp or the block, and what stands out."},
    {"dump", " EXPRESSION [COUNT] FILE [overwrite]",
     "Writes a buffer to a .npy file, a .csv file, or any other as raw bytes."},
    {"find", " EXPRESSION [COUNT] where CONDITION",
     "Lists the elements of a buffer that meet a condition, in which 'value' and 'index' name each."},
    {"watch", " [read|access] EXPRESSION [COUNT] [if CONDITION]",
     "Stops at each thread that writes an element or a buffer. A condition may name $old, $new and $index."},
    {"unwatch", " [EXPRESSION]", "Removes that watch, or all."},
    {"why", "", "Explains the fault, or who keeps whom waiting at a barrier."},
    {"help", "", "Shows this list."},
}};

[[noreturn]] void reject(std::string_view word, const std::string& fault) {
    const auto* const usage = std::ranges::find(usages, word, &Usage::word);
    throw Error(ErrorId::invalid_request, fmt::format("{}. Usage: gpu {}{}", fault, word, usage->arguments));
}

class FocusParser {
public:
    /// The first two tokens name the command, as in `gpu focus`.
    explicit FocusParser(const std::vector<expr::Token>& tokens) : tokens_(tokens) {}

    FocusCommand parse() {
        FocusCommand command;
        std::set<std::string_view> seen;
        while (next_ < tokens_.size()) {
            const std::string_view key = take();
            if (!seen.insert(key).second) fail(fmt::format("'{}' is given twice", key));
            read_value(key, command);
        }
        if (seen.contains("thread") && (command.warp || command.lane))
            fail("Give a thread, or a warp and lane, not both");
        return command;
    }

private:
    [[noreturn]] void fail(const std::string& fault) const { reject(tokens_[1].text, fault); }

    std::string_view take() { return next_ < tokens_.size() ? tokens_[next_++].text : std::string_view(); }

    bool take_if(std::string_view text) {
        const bool found = next_ < tokens_.size() && tokens_[next_].text == text;
        if (found) ++next_;
        return found;
    }

    void read_value(std::string_view key, FocusCommand& command) {
        if (key == "device") {
            command.device = number(key);
        } else if (key == "kernel") {
            command.kernel = number(key);
        } else if (key == "block") {
            command.block = coordinates(key);
        } else if (key == "thread") {
            command.thread = coordinates(key);
        } else if (key == "warp") {
            command.warp = number(key);
        } else if (key == "lane") {
            command.lane = number(key);
        } else {
            fail(fmt::format("'{}' is not expected here", key));
        }
    }

    std::uint32_t number(std::string_view key) {
        const std::string_view text = take();
        if (const std::optional<std::uint32_t> value = mi::to_number<std::uint32_t>(text)) return *value;
        fail(fmt::format("'{}' needs a whole number from 0{}", key,
                         text.empty() ? "" : fmt::format(", not '{}'", text)));
    }

    Coordinates coordinates(std::string_view key) {
        const bool bracketed = take_if("(");
        Coordinates result{{number(key)}};
        while (take_if(",")) result.given.push_back(number(key));
        if (result.given.size() > 3) fail(fmt::format("'{}' takes at most three numbers", key));
        if (bracketed && !take_if(")")) fail(fmt::format("The coordinates of '{}' lack a ')'", key));
        return result;
    }

    const std::vector<expr::Token>& tokens_;
    std::size_t next_ = 2;
};

AcrossCommand parse_across(std::string_view rest) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    const std::string_view after = mi::trim(rest.substr(word.size()));
    // `block + 1` is an expression on a variable of that name, and `block *p` is not.
    if (expr::starts_new_operand(after) && (word == "warp" || word == "block"))
        return {word == "warp" ? Unit::warp : Unit::block, std::string(after)};
    if (rest.empty()) reject("across", "Give an expression");
    return {Unit::warp, std::string(rest)};
}

/// This takes the last word off `text`. A word in quotes may hold spaces.
std::string take_last_word(std::string_view& text) {
    const bool quoted = text.size() > 1 && (text.back() == '"' || text.back() == '\'');
    const std::size_t before = quoted ? text.rfind(text.back(), text.size() - 2) : text.rfind(' ');
    if (before == std::string_view::npos) return std::string(std::exchange(text, {}));
    std::string word(text.substr(before + 1, text.size() - before - (quoted ? 2 : 1)));
    text = mi::trim(text.substr(0, before));
    return word;
}

/// The last word is the count, unless the expression needs it, as `p + 1` does.
BufferName parse_buffer_name(std::string_view text) {
    std::string_view front = text;
    std::string count = take_last_word(front);
    if (front.empty() || (!expr::parse(front).root && expr::parse(text).root)) return {std::string(text)};
    return {std::string(front), std::move(count)};
}

DumpCommand parse_dump(std::string_view rest) {
    DumpCommand command{.overwrites = rest.ends_with(" overwrite")};
    if (command.overwrites) take_last_word(rest);
    // A bare number is a count that no file follows.
    const bool ends_with_number = mi::to_number<std::uint64_t>(rest.substr(rest.rfind(' ') + 1)).has_value();
    command.file = take_last_word(rest);
    command.buffer = parse_buffer_name(rest);
    if (rest.empty() || command.file.empty() || (ends_with_number && command.buffer.count.empty()))
        reject("dump", "Give a buffer and a file");
    return command;
}

FindCommand parse_find(std::string_view rest) {
    for (const expr::Token& token : expr::tokenize(rest)) {
        const std::string_view condition = mi::trim(rest.substr(token.span.end));
        if (token.text == "where" && token.span.begin > 0 && rest[token.span.begin - 1] == ' ' && !condition.empty())
            return {parse_buffer_name(mi::trim(rest.substr(0, token.span.begin))), std::string(condition)};
    }
    reject("find", "Give a buffer, the word 'where' and a condition");
}

WatchCommand parse_watch(std::string_view rest) {
    WatchCommand command;
    const std::string_view word = rest.substr(0, rest.find(' '));
    const std::string_view after = mi::trim(rest.substr(word.size()));
    if (is_one_of(word, {"read", "access"}) && expr::starts_new_operand(after)) {
        command.access = word == "read" ? mi::commands::Access::read : mi::commands::Access::any;
        rest = after;
    }
    const std::vector<expr::Token> tokens = expr::tokenize(rest);
    if (const auto keyword = std::ranges::find(tokens, "if", &expr::Token::text); keyword != tokens.end()) {
        command.condition = mi::trim(rest.substr(keyword->span.end));
        if (command.condition.empty()) reject("watch", "Give a condition after 'if'");
        rest = mi::trim(rest.substr(0, keyword->span.begin));
    }
    if (rest.empty()) reject("watch", "Give an element, or a buffer and a count");
    command.buffer = parse_buffer_name(rest);
    return command;
}

Command parse_bare_word(std::string_view word, std::string_view rest) {
    if (!rest.empty()) reject(word, "Nothing may follow it");
    if (word == "why") return WhyCommand{};
    if (word == "where") return ListCommand::where;
    if (word == "kernels") return ListCommand::kernels;
    return word == "warps" ? ListCommand::warps : ListCommand::lanes;
}

}  // namespace

backend::Dim3 Coordinates::over(backend::Dim3 base) const {
    if (!given.empty()) base.x = given[0];
    if (given.size() > 1) base.y = given[1];
    if (given.size() > 2) base.z = given[2];
    return base;
}

std::optional<Command> parse_command(std::string_view text) {
    const std::vector<expr::Token> tokens = expr::tokenize(text);
    if (tokens.size() < 2 || tokens[0].text != "gpu" || tokens[1].kind != expr::Token::Kind::word) return std::nullopt;
    const std::string_view word = tokens[1].text;
    const std::string_view rest = mi::trim(text.substr(tokens[1].span.end));
    if (std::ranges::count(usages, word, &Usage::word) == 0)
        throw Error(ErrorId::invalid_request,
                    fmt::format("There is no command 'gpu {}'. 'gpu help' lists them.", word));
    if (word == "focus") return FocusParser(tokens).parse();
    if (word == "goto" && rest.empty()) reject(word, "Say which thread");
    if (word == "goto") return GotoCommand{FocusParser(tokens).parse()};
    if (word == "pin") return PinCommand{FocusParser(tokens).parse()};
    if (word == "unpin") return rest == "all" ? UnpinCommand{} : UnpinCommand{FocusParser(tokens).parse()};
    if (word == "across") return parse_across(rest);
    if (word == "dump") return parse_dump(rest);
    if (word == "find") return parse_find(rest);
    if (word == "watch") return parse_watch(rest);
    if (word == "unwatch") return UnwatchCommand{std::string(rest)};
    if (word == "help") return HelpCommand{};
    if (word == "next" || word == "previous") {
        if (const std::optional<Unit> unit = parse_unit(rest)) return WalkCommand{*unit, word == "previous"};
        reject(word, "Say which");
    }
    return parse_bare_word(word, rest);
}

std::string_view to_string(Unit unit) {
    return std::array<std::string_view, 3>{"thread", "warp", "block"}.at(static_cast<std::size_t>(unit));
}

std::optional<Unit> parse_unit(std::string_view word) {
    for (const Unit unit : {Unit::thread, Unit::warp, Unit::block}) {
        if (word == to_string(unit)) return unit;
    }
    return std::nullopt;
}

std::string help_text() {
    std::string text;
    for (const Usage& usage : usages)
        text += fmt::format("gpu {}{}\n    {}\n", usage.word, usage.arguments, usage.meaning);
    return text;
}

std::optional<std::vector<std::string>> keywords_after(std::string_view start) {
    const std::vector<expr::Token> tokens = expr::tokenize(start);
    if (tokens.empty() || tokens[0].text != "gpu") return std::nullopt;
    std::vector<std::string> words;
    if (tokens.size() == 1) {
        for (const Usage& usage : usages) words.emplace_back(usage.word);
    } else if (is_one_of(tokens[1].text, {"focus", "goto", "pin", "unpin"})) {
        words = {"device", "kernel", "block", "thread", "warp", "lane"};
    } else if (is_one_of(tokens[1].text, {"next", "previous"})) {
        words = {"thread", "warp", "block"};
    } else if (is_one_of(tokens[1].text, {"across", "dump", "find", "watch", "unwatch"})) {
        return std::nullopt;
    }
    return words;
}

}  // namespace gpudap::gpu
