#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "mi/frame.hpp"

namespace gpudap::debugger {

/// A session never uses an id twice. A breakpoint has one whether or not any debugger has given it a number.
enum class BreakpointId : std::int32_t {};

struct BreakpointStatus {
    /// These are in rising order of what they tell the user.
    enum class State : std::uint8_t { pending, failed, bound };

    BreakpointId id{};
    State state = State::pending;
    std::string message;
    /// Its file is spelled as the user has it.
    std::optional<mi::SourceLine> source;
    std::optional<std::uint64_t> address;

    void set(State new_state, std::string new_message) {
        state = new_state;
        message = std::move(new_message);
    }
    bool operator==(const BreakpointStatus&) const = default;
};

}  // namespace gpudap::debugger
