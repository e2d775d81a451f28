#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/types.hpp"

namespace gpudap::protocol {

struct InitializedEvent {};

/// All threads stop together.
struct StoppedEvent {
    std::string reason;
    ThreadId thread{};
    std::string description;
    std::string text;
    std::vector<std::int32_t> hit_breakpoints;
};

/// All threads continue together.
struct ContinuedEvent {
    ThreadId thread{};
};

struct ThreadEvent {
    ThreadId thread{};
    bool started = true;
};

struct OutputEvent {
    /// The category is "stdout", "stderr" or "console".
    std::string category;
    std::string output;
    /// A click on the output opens this place.
    std::optional<Source> source;
    std::int32_t line = 0;
    std::shared_ptr<const Json> data;
};

struct BreakpointChangedEvent {
    Breakpoint breakpoint;
    /// The reason is "changed", "new" or "removed".
    std::string reason = "changed";
};

struct InvalidatedEvent {
    std::vector<std::string> areas;
};

struct ExitedEvent {
    std::int32_t exit_code = 0;
};

struct TerminatedEvent {};

struct ProgressStartEvent {
    /// This is the `seq` of the request that is slow, or 0 if there is none. The progress takes its id from it.
    std::int32_t request = 0;
    std::string title;
};

struct ProgressUpdateEvent {
    std::int32_t request = 0;
    std::int32_t percent = 0;
    std::string message;
};

struct ProgressEndEvent {
    std::int32_t request = 0;
};

using Event = std::variant<InitializedEvent, StoppedEvent, ContinuedEvent, ThreadEvent, OutputEvent,
                           BreakpointChangedEvent, InvalidatedEvent, ExitedEvent, TerminatedEvent, ProgressStartEvent,
                           ProgressUpdateEvent, ProgressEndEvent>;

/// The sender adds the message's `seq`.
Json encode(const Event& event);

}  // namespace gpudap::protocol
