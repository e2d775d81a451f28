#include "gpu/command.hpp"

#include <fmt/format.h>

#include <set>
#include <string>

#include "debugger/expression.hpp"
#include "link/error.hpp"
#include "mi/text.hpp"

namespace gpudap::gpu {
namespace {

using debugger::ExpressionToken;

constexpr std::string_view focus_usage = "gpu focus [device D] [kernel K] [block B] [thread T | warp W lane L]";

class FocusParser {
public:
    /// The first two tokens are `gpu focus`.
    explicit FocusParser(const std::vector<ExpressionToken>& tokens) : tokens_(tokens) {}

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
    [[noreturn]] static void fail(const std::string& fault) {
        throw Error(ErrorId::invalid_request, fmt::format("{}. Usage: {}", fault, focus_usage));
    }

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

    const std::vector<ExpressionToken>& tokens_;
    std::size_t next_ = 2;
};

}  // namespace

backend::Dim3 Coordinates::over(backend::Dim3 base) const {
    if (!given.empty()) base.x = given[0];
    if (given.size() > 1) base.y = given[1];
    if (given.size() > 2) base.z = given[2];
    return base;
}

std::optional<Command> parse_command(std::string_view text) {
    const std::vector<ExpressionToken> tokens = debugger::tokenize(text);
    if (tokens.size() < 2 || tokens[0].text != "gpu" || tokens[1].kind != ExpressionToken::Kind::name)
        return std::nullopt;
    if (tokens[1].text == "focus") return FocusParser(tokens).parse();
    if (tokens[1].text == "help") return HelpCommand{};
    throw Error(ErrorId::invalid_request,
                fmt::format("There is no command 'gpu {}'. 'gpu help' lists them.", tokens[1].text));
}

std::string_view help_text() {
    static const std::string text = fmt::format(
        "{}\n"
        "    Moves the GPU focus, or shows it. B and T are 5, 5,1 or (5,1,0). What is left out stays as it is.\n"
        "gpu help\n"
        "    Shows this list.",
        focus_usage);
    return text;
}

std::optional<std::vector<std::string>> keywords_after(std::string_view start) {
    const std::vector<ExpressionToken> tokens = debugger::tokenize(start);
    if (tokens.empty() || tokens[0].text != "gpu") return std::nullopt;
    if (tokens.size() == 1) return std::vector<std::string>{"focus", "help"};
    if (tokens[1].text == "focus")
        return std::vector<std::string>{"device", "kernel", "block", "thread", "warp", "lane"};
    return std::nullopt;
}

}  // namespace gpudap::gpu
