// A link leads to a debugger, real or recorded. Everything above it is the same for both.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "mi/command.hpp"
#include "mi/record.hpp"

namespace gpudap::link {

/// A replay finds a command's answer out of order, and needs to know for that what the command does.
enum class Effect : std::uint8_t {
    /// The answer depends on the halt, the writes so far and the context.
    read,
    /// The command may change what later reads give.
    write,
    /// The command moves the debugger's selection.
    select,
    /// The program runs until something halts it.
    proceed,
    /// The program runs for one step.
    step,
    interrupt,
    /// The command neither changes nor reads a value. Settings, breakpoints and residency are of this kind.
    control,
    /// The command cleans up or sets the program's environment, so it is not recorded and its answer is not shown.
    unrecorded,
};

struct Request {
    mi::Command command;
    Effect effect = Effect::read;
    /// This names the thread and frame that the command is about, if there are any.
    std::string context;
    /// Console text is part of this command's answer, not a message for the user.
    bool captures_console = false;
    /// The debugger writes this file, which the command names, as part of its answer. The link must share files.
    std::string answer_file;
};

/// The debugger owes an answer, and nobody should go on waiting for it.
struct Stall {
    std::string reason;
    /// A debugger that is not frozen is only busy, and later commands are worth waiting for.
    bool is_frozen = true;
};

class Link {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void on_line(std::string_view line) = 0;
        /// All that the program wrote before a halt comes before the lines of that halt.
        virtual void on_program_output(std::string_view bytes) = 0;
        /// The text is for the user, and comes from the debugger's stderr or from the link itself.
        virtual void on_notice(std::string_view text) = 0;
        virtual void on_stalled(const Stall& /*stall*/) {}
        /// A step was sent some seconds ago, and the debugger has reported no halt since.
        virtual void on_silent_step() {}
        /// The debugger takes commands, but goes on with a step although it was interrupted some seconds ago.
        virtual void on_step_ignores_interrupt() {}
        /// No call follows this one.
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

    /// Says whether the adapter can read a file that the debugger writes.
    virtual bool shares_files() const { return false; }
    /// Says whether the signal of an interrupt has yet to reach the program, as far as that can be seen.
    virtual bool has_pending_interrupt() const { return false; }
    /// Reads the run's own clock. A replay tells the time at which the latest thing that it delivered was recorded.
    virtual std::chrono::steady_clock::time_point now() const { return std::chrono::steady_clock::now(); }
};

}  // namespace gpudap::link
