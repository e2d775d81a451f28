#include "debugger/breakpoints/condition.hpp"

#include <fmt/format.h>

#include <optional>

#include "base/words.hpp"
#include "debugger/values/containers/container_access.hpp"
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

// A call is still made only once for each hit: the adapter tests a host thread once, and forbids calls in GPU threads.
bool Condition::can_be_withheld() const {
    return !text.empty() && !expr::acts_without_calls(text);
}

std::string Condition::debuggers_text() const {
    if (!withheld) return computable_text();
    std::string tests;
    for (const auto& [address, form] : host_forms) {
        if (!form.debuggers_part.empty()) tests += fmt::format("$pc == {:#x} ? ({}) : ", address, form.debuggers_part);
    }
    return tests + always_true_form(parsable_text());
}

link::Request Condition::request(mi::BreakpointNumber number) const {
    return {.command = mi::commands::break_condition(number, debuggers_text(), true),
            .effect = link::Effect::control,
            .captures_console = true};
}

// An earlier text may be in a record that crossed our last change.
bool Condition::follow(const std::string& reported) {
    if (reported.empty() && !was_reported) return false;
    was_reported = true;
    if (reported == debuggers_text() || reported == parsable_text() || earlier_texts.contains(reported)) return false;
    *this = {reported};
    return true;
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

TestResult failed_test(const std::string& condition, std::string_view reason) {
    return {true, fmt::format("The condition '{}' cannot be evaluated in this thread: {}", condition, reason)};
}

TestResult read_test(const std::string& condition, const std::string& value) {
    if (is_one_of(value, {"true", "1", "false", "0"})) return {is_one_of(value, {"true", "1"})};
    return failed_test(condition, "It gave " + value);
}

TestResult read_test(const std::string& condition, const link::Reply& reply) {
    if (reply.not_recorded()) reply.require();
    if (reply.failed()) return failed_test(condition, explain_for_gpu(mi::trim(reply.record.error_message())));
    return read_test(condition, reply.record.results["value"].text());
}

}  // namespace gpudap::debugger
