#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "link/channel.hpp"
#include "mi/ids.hpp"

namespace gpudap::debugger {

/// A hit on the host has shown how a withheld condition is to be tested at that address.
struct HostForm {
    /// The debugger tests this part, if there is one, and halts only where it holds.
    std::string debuggers_part;
    /// The adapter then tests this text. It is empty if the debugger's part is the whole.
    std::string adapters_text;
};

/// A condition is tested either by the debugger or by the adapter.
struct Condition {
    std::string text;
    /// The adapter tests a withheld condition. The debugger has a form that is always true, so that it still checks the
    /// names.
    bool withheld = false;
    /// The debugger checks the names of this text instead, where it cannot parse the condition.
    std::string stand_in;
    /// The debugger tests this text instead, in which the maths is spelled out, since it can call nothing on a GPU.
    std::string spelled_out;
    /// Until the debugger has reported the condition, a record that lacks it does not mean that it was removed.
    bool was_reported = true;
    /// The instances of a template may each need another form.
    std::map<std::uint64_t, HostForm> host_forms;
    /// The debugger has been given these texts before.
    std::set<std::string> earlier_texts;

    const std::string& computable_text() const { return spelled_out.empty() ? text : spelled_out; }
    const std::string& parsable_text() const { return stand_in.empty() ? computable_text() : stand_in; }

    /// The adapter may test a GPU thread twice.
    bool can_be_withheld() const;
    std::string debuggers_text() const;
    /// This builds the command that gives the condition to the debugger.
    link::Request request(mi::BreakpointNumber number) const;
    /// This follows a change that was made in the console, and tells whether there was one.
    bool follow(const std::string& reported);
};

/// This says why a condition is refused, if it assigns to something of the program's. The text is empty for any other.
std::string refusal_of_condition(std::string_view condition);

/// This wraps the condition so that the debugger prints only true or false.
std::string as_boolean(const std::string& condition);

/// A condition that cannot be evaluated counts as met, as it does in the debugger.
struct TestResult {
    bool is_met = true;
    /// This sentence says why the condition could not be evaluated.
    std::string failure;
};
TestResult failed_test(const std::string& condition, std::string_view reason);
/// These read the answer to evaluating `as_boolean`. The reply is that of a GPU thread.
TestResult read_test(const std::string& condition, const std::string& value);
TestResult read_test(const std::string& condition, const link::Reply& reply);

}  // namespace gpudap::debugger
