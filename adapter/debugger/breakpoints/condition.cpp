#include "debugger/breakpoints/condition.hpp"

#include <fmt/format.h>

#include <optional>

#include "base/words.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/effects.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

// The debugger would look into the right side of `1 || x`, and could fail there.
std::string always_true_form(const std::string& condition) {
    return "1 ? 1 : (" + condition + ")";
}

}  // namespace

// A call that the text does not reveal is still made only once: the adapter tests a host thread once, and forbids calls
// in GPU threads.
bool Condition::can_be_withheld() const {
    return !text.empty() && !acts_on_program(text);
}

std::string Condition::debuggers_text() const {
    return withheld ? always_true_form(parsable_text()) : computable_text();
}

link::Request Condition::request(mi::BreakpointNumber number) const {
    return {.command = mi::commands::break_condition(number, debuggers_text(), true),
            .effect = link::Effect::control,
            .captures_console = true};
}

// Either form may be in a record that crossed our last change.
void Condition::follow(const std::string& reported) {
    if (reported.empty() && !was_reported) return;
    was_reported = true;
    if (reported != parsable_text() && reported != always_true_form(parsable_text())) *this = {reported};
}

std::string refusal_of_condition(std::string_view condition) {
    const std::optional<expr::Span> write = expr::first_write_to_program(expr::parse(condition));
    if (!write) return {};
    const std::string fault =
        fmt::format("The condition '{}' assigns, which would change the program at every hit.", condition);
    const std::string_view symbol = write->in(condition);
    if (symbol != "=") return fmt::format("{} Take out the '{}'.", fault, symbol);
    return fmt::format("{} Did you mean '{}={}'?", fault, condition.substr(0, write->begin),
                       condition.substr(write->begin));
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
