#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/event_loop.hpp"
#include "link/debugger_command.hpp"
#include "link/far_interrupts.hpp"
#include "link/link.hpp"
#include "link/mi_lines.hpp"
#include "link/traced_program.hpp"
#include "link/watchdog.hpp"
#include "os/child_process.hpp"
#include "os/stream.hpp"
#include "os/terminal.hpp"

namespace gpudap::link {

/// A debugger that runs as a child process, with a terminal for its program.
class ProcessLink final : public Link, private Watchdog::Listener {
public:
    /// Throws Error if the debugger cannot be run.
    ProcessLink(EventLoop& loop, const DebuggerCommand& command);

    /// Null through a pipe, where the program has none and writes to the pipe's stderr.
    os::Terminal* terminal() { return through_pipe_ ? nullptr : &terminal_; }
    std::optional<pid_t> program_id() const { return program_.id(); }
    bool has_program_died_unreported() const { return program_.has_died_unreported(); }
    /// Makes the debugger give up the command that it is busy with, as Ctrl-C would. A pipe cannot carry that.
    void abort_command() const;
    /// Such a debugger never needs SIGINT to end a step, and leaves no GPU halted if it dies.
    void note_host_only_debugger() { sees_gpu_ = false; }
    /// If it does not answer soon, that counts as a stall.
    void lose_patience() { watchdog_.on_cancel(); }
    /// Wakes a suspended debugger for its last commands, and reports no more stalls.
    void rouse();
    /// The debugger has let go of a program that it started, which is to outlive us both.
    void spare_program();

    void start(Link::Listener& listener) override;
    void send(mi::Token first_token, std::span<const Request> requests) override;
    void hold_program_output(bool held) override { program_output().hold(held); }
    void close() override;
    bool shares_files() const override { return !through_pipe_; }
    bool has_pending_interrupt() const override {
        return program_.has_pending_interrupt() || far_interrupts_.is_pending();
    }

private:
    os::Reader& program_output() { return through_pipe_ ? errors_ : terminal_.output(); }
    std::optional<pid_t> local_debugger() const { return through_pipe_ ? std::nullopt : std::optional(process_.pid()); }
    mi::Command interrupt(mi::Command debuggers_own);
    void receive(std::string_view bytes);
    void receive_from_terminal(std::string_view bytes);
    std::string end_debugger();
    void finish();

    void on_stall(const Stall& stall) override { listener_->on_stalled(stall); }
    void on_silent_step() override { listener_->on_silent_step(); }
    void on_silent_interrupt() override;
    void on_lost_hold() override;

    bool through_pipe_;
    bool attaches_;
    bool uses_server_;
    std::optional<os::Errand> attach_and_detach_;
    std::optional<os::Errand> end_far_debugger_;
    os::Terminal terminal_;
    os::ChildProcess process_;
    os::Writer commands_;
    os::Reader replies_;
    os::Reader errors_;
    Timer exit_deadline_;
    Watchdog watchdog_;
    TracedProgram program_;
    FarInterrupts far_interrupts_;
    MiLines lines_;
    /// This gathers the start of the terminal's output, for as long as that may be the debugger's.
    std::optional<std::string> first_output_;
    Link::Listener* listener_ = nullptr;
    bool debugger_has_spoken_ = false;
    bool spares_descendants_ = false;
    bool sees_gpu_ = true;
    bool may_step_on_gpu_ = false;
    bool finished_ = false;
};

}  // namespace gpudap::link
