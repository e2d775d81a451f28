#pragma once

#include <string>
#include <string_view>

#include "link/channel.hpp"
#include "mi/ids.hpp"

namespace gpudap::debugger {

/// A breakpoint's condition, and who tests it.
struct Condition {
    std::string text;
    /// The adapter does. The debugger has a form that is always true, so that it still checks the names.
    bool withheld = false;
    /// If set, the debugger cannot test the condition, and is given this to check the names of.
    std::string stand_in;

    const std::string& parsable_text() const { return stand_in.empty() ? text : stand_in; }

    /// The adapter may test a thread twice, and GPU threads can call nothing.
    bool can_be_withheld() const;
    /// Tells the debugger of it.
    link::Request request(mi::BreakpointNumber number) const;
    /// Follows a change that was made in the console.
    void follow(const std::string& debuggers_text);
};

/// Why a condition is refused, if it assigns to something of the program's. Else empty.
std::string refusal_of_condition(std::string_view condition);

/// The condition as an expression that is true or false.
std::string as_boolean(const std::string& condition);

/// One that cannot be evaluated counts as met, as it does in the debugger.
struct TestResult {
    bool is_met = true;
    /// A sentence on why it could not be evaluated.
    std::string failure;
};
/// Reads the answer to evaluating `as_boolean`.
TestResult read_test(const std::string& condition, const link::Reply& reply);

}  // namespace gpudap::debugger
