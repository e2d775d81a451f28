#include "debugger/breakpoints/condition.hpp"

#include <fmt/format.h>

#include <vector>

#include "debugger/expression.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

// The debugger would look into the right side of `1 || x`, and could fail there.
std::string always_true_form(const std::string& condition) {
    return "1 ? 1 : (" + condition + ")";
}

}  // namespace

bool Condition::can_be_withheld() const {
    return !text.empty() && !may_have_side_effects(text);
}

link::Request Condition::request(mi::BreakpointNumber number) const {
    return {.command = mi::commands::break_condition(number, withheld ? always_true_form(parsable_text()) : text, true),
            .effect = link::Effect::control,
            .captures_console = true};
}

// Either form may be in a record that crossed our last change.
void Condition::follow(const std::string& debuggers_text) {
    if (debuggers_text != parsable_text() && debuggers_text != always_true_form(parsable_text()))
        *this = {debuggers_text};
}

std::string refusal_of_condition(std::string_view condition) {
    const std::vector<ExpressionToken> tokens = tokenize(condition);
    const auto is_debuggers_variable = [&tokens](std::size_t index) {
        return index < tokens.size() && tokens[index].text.starts_with('$');
    };
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string_view symbol = tokens[index].text;
        if (!is_assignment(tokens[index]) || (index > 0 && is_debuggers_variable(index - 1))) continue;
        if (!symbol.ends_with('=') && is_debuggers_variable(index + 1)) continue;
        const std::string fault =
            fmt::format("The condition '{}' assigns, which would change the program at every hit.", condition);
        if (symbol != "=") return fmt::format("{} Take out the '{}'.", fault, symbol);
        const auto at = static_cast<std::size_t>(symbol.data() - condition.data());
        return fmt::format("{} Did you mean '{}={}'?", fault, condition.substr(0, at), condition.substr(at));
    }
    return {};
}

std::string as_boolean(const std::string& condition) {
    return "!!(" + condition + ")";
}

TestResult read_test(const std::string& condition, const link::Reply& reply) {
    if (reply.not_recorded()) reply.require();
    const std::string value = reply.record.results["value"].text();
    if (is_one_of(value, {"true", "1", "false", "0"})) return {is_one_of(value, {"true", "1"})};
    const std::string reason =
        reply.failed() ? std::string(mi::trim(reply.record.error_message())) : "It gave " + value;
    return {true, fmt::format("The condition '{}' cannot be evaluated in this thread: {}", condition, reason)};
}

}  // namespace gpudap::debugger
