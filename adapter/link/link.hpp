// The way to a debugger, real or recorded. Everything above it is the same for both.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "mi/command.hpp"
#include "mi/record.hpp"

namespace gpudap::link {

/// What a command does. Replay needs this to find its answer out of order.
enum class Effect : std::uint8_t {
    /// Its answer depends on the stop, the writes so far and the context.
    read,
    /// May change what later reads give.
    write,
    /// Moves the debugger's selection.
    select,
    /// Runs the program to whatever stops it next.
    proceed,
    /// Runs it for one step.
    step,
    interrupt,
    /// Changes no value and depends on none: settings, breakpoints, and which GPU threads are resident.
    control,
    /// Clean-up and the program's environment. Never recorded, and its answer is never shown.
    unrecorded,
};

struct Request {
    mi::Command command;
    Effect effect = Effect::read;
    /// The thread and frame that the command is about; empty if it is about none.
    std::string context;
    /// Console text is part of this command's answer, not a message for the user.
    bool captures_console = false;
    /// A file that the command names and the debugger writes, and that is part of the answer. Only a link that
    /// `shares_files` takes one.
    std::string answer_file;
};

/// The debugger owes an answer, and nobody should go on waiting for it.
struct Stall {
    std::string reason;
    /// If not, it is only busy, and later commands are worth waiting for.
    bool is_frozen = true;
};

class Link {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        /// One line from the debugger.
        virtual void on_line(std::string_view line) = 0;
        /// All that the program wrote before a stop comes before the lines of that stop.
        virtual void on_program_output(std::string_view bytes) = 0;
        /// Text for the user: the debugger's stderr, or a word from the link itself.
        virtual void on_notice(std::string_view text) = 0;
        virtual void on_stalled(const Stall& /*stall*/) {}
        /// The last call.
        virtual void on_closed(std::string_view reason) = 0;
    };

    virtual ~Link() = default;

    /// The listener is only ever called from the event loop, never from within one of these.
    virtual void start(Listener& listener) = 0;
    /// Sends the requests back to back, with tokens that count up from `first_token`.
    virtual void send(mi::Token first_token, std::span<const Request> requests) = 0;
    /// Makes a program that outpaces the client wait.
    virtual void hold_program_output(bool held) = 0;
    /// Ends the debugger and its program. `on_closed` follows within about a second.
    virtual void close() = 0;

    /// Whether the adapter can read a file that the debugger writes.
    virtual bool shares_files() const { return false; }
    /// The run's own clock. A replay tells the time at which the latest thing that it delivered was recorded.
    virtual std::chrono::steady_clock::time_point now() const { return std::chrono::steady_clock::now(); }
};

}  // namespace gpudap::link
