#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/run/hit_handler.hpp"
#include "debugger/selection.hpp"
#include "link/channel.hpp"
#include "os/process_signals.hpp"

namespace gpudap::debugger {

/// A crash is a signal that the program's own code brings about, as against one that is sent to it.
bool is_crash(std::string_view signal_name);

/// This sees to it that the program gets each of its own signals, and none of the debugger's.
class ProgramSignals {
public:
    ProgramSignals(link::Channel& channel, Selection& selection) : channel_(channel), selection_(selection) {}

    /// The adapter leaves a signal alone once the user's `handle` command has named it. Call this once that has run.
    void note_users_command(const std::string& line);

    /// The link may interrupt the program with SIGSTOP.
    void reserve_sigstop() { handle("SIGSTOP stop nopass"); }

    /// This must come first at every halt.
    void on_halt();
    /// A halt for a signal that the program survives is hidden, unless that is a crash or cuts into a step.
    /// `receiver` is the host thread that the debugger has booked the halt to.
    Task<> judge(Halt& halt, const Motion& motion, mi::ThreadId receiver);
    /// The latest halt was for a signal that the program handles or ignores.
    bool is_survived() const { return is_survived_; }

private:
    Task<bool> is_sent_by_debugger_or_terminal(std::optional<os::ProcessSignals> process);
    bool is_users(const std::string& signal_name) const;
    void handle(const std::string& arguments);

    link::Channel& channel_;
    Selection& selection_;
    std::vector<std::string> users_commands_;
    /// The debugger keeps this signal for itself, but passes it at the next resume.
    std::string passed_once_;
    bool is_survived_ = false;
};

}  // namespace gpudap::debugger
