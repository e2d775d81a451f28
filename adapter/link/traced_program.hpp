#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>

namespace gpudap::link {

/// Follows the debugger's program, to do for it what the debugger cannot. That takes a program on this machine.
class TracedProgram {
public:
    /// `debugger` is missing if the debugger is on another machine.
    explicit TracedProgram(std::optional<pid_t> debugger) : debugger_(debugger) {}

    void on_line(std::string_view line);
    /// The id is that of the program's own machine.
    std::optional<pid_t> id() const { return process_; }

    /// A debugger interrupts with SIGINT, which a program can block or wait for. This halts it with SIGSTOP instead and
    /// gives true. Only SIGINT ends a step on the GPU, so that is left to the debugger if the program does neither, and
    /// cannot start to because the host stands still.
    bool try_to_interrupt(bool may_step_on_gpu);
    /// Another halt came first, so the interrupt's signal would reach the program if it were let go now.
    bool has_pending_interrupt() const;
    /// The program has ended, and the debugger has yet to say so.
    bool has_died_unreported() const;
    /// Takes a failed debugger's breakpoints out of the host's code, and says whether that is known to be complete.
    bool remove_traps() const;

private:
    std::optional<pid_t> debugger_;
    std::optional<pid_t> process_;
    /// This is the same process, once it is known not to be a server's.
    std::optional<pid_t> local_process_;
    bool has_looked_ = false;
    bool has_interrupted_ = false;
    /// We have sent SIGSTOP since the debugger last halted for one.
    bool has_unreported_sigstop_ = false;
};

}  // namespace gpudap::link
