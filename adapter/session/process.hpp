#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/task_scope.hpp"
#include "session/debuggee.hpp"

namespace gpudap::session {

/// A process is one run of one program, from its launch to its end, with its debugger if it has one. A restart makes a
/// new one. Whoever awaits one of its tasks must keep it alive meanwhile.
class Process {
public:
    Process(SharedParts shared, EventSender events, Connection connection);

    ProcessId id() const { return events_.process(); }
    Connection& connection() { return connection_; }
    /// This is null unless the program runs on a terminal of ours.
    os::Terminal* terminal() const;
    /// This is null until `load` has identified the debugger, and always for a program that runs with none.
    Debuggee* debuggee() { return debuggee_.get(); }

    /// The text says why a breakpoint has no binding in this process.
    std::string why_breakpoints_wait() const;

    /// `recorder` is null unless the run is recorded.
    Task<> load(recording::Recorder* recorder);
    bool awaits_start() const { return phase_ == Phase::loaded; }
    Task<> start();
    void hold_program_output(bool held);
    /// This aborts the debugger's current command, or failing that soon stops waiting for it.
    void cancel_command();

    /// The program is asked to end, and is ended if it does not.
    void terminate();
    /// This ends the debugger. By default a program that we attached to runs on, and any other ends.
    Task<> end(std::optional<bool> ends_program);
    /// This does what `end` does, and then tells the client.
    Task<> end_and_report(bool ends_program);

private:
    enum class Phase : std::uint8_t { loading, loaded, started, ending };

    void require_not_ending() const;
    void watch_children();
    void start_without_debugger();
    void look_for_death_at_stop();
    void abort_command_at_stop();
    void unless_done_in(std::chrono::seconds patience, Callback callback);
    Task<> ask_to_end();
    Task<> leave_program(bool ends_program);
    Task<> close();

    SharedParts shared_;
    EventSender events_;
    Connection connection_;
    Timer deadline_;
    Timer next_look_for_death_;
    std::unique_ptr<link::Channel> channel_;
    std::unique_ptr<Debuggee> debuggee_;
    Phase phase_ = Phase::loading;
    Gate ended_;
    TaskScope tasks_;
};

}  // namespace gpudap::session
