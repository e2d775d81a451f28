#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "debugger/selection.hpp"
#include "debugger/stop.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

///   loaded -> running <-> deciding -> stopped -> running
/// A core dump goes from `loaded` to `deciding`, and any state can go to `ended`.
enum class RunState : std::uint8_t {
    loaded,
    running,
    /// The debugger has stopped and the policy is judging that stop. The user still sees a running program.
    deciding,
    stopped,
    ended,
};

/// The run-state machine. Only it starts, resumes and interrupts the program.
class RunControl {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        /// The program has run: all that was read before is void. Called for hidden stops too.
        virtual void on_halted() = 0;
        /// The last chance to read before the user sees this stop.
        virtual Task<> before_report(Stop stop) = 0;
        virtual void on_stopped(const Stop& stop) = 0;
        /// `asked` is false if a console command did it.
        virtual void on_running(bool asked) = 0;
        virtual void on_exited(int code, const std::string& signal_name) = 0;
    };

    RunControl(link::Channel& channel, Selection& selection, const backend::GpuBackend* gpu, Listener& listener)
        : channel_(channel), selection_(selection), gpu_(gpu), listener_(listener) {
        decided_.open();
    }

    /// Without a policy, every stop is reported.
    void set_policy(StopPolicy& policy) { policy_ = &policy; }
    /// Makes `start` report the stop in these results, and run nothing.
    void use_core_dump(const mi::Value& results);

    RunState state() const { return state_; }
    bool is_running() const { return state_ == RunState::running || state_ == RunState::deciding; }
    bool is_core_dump() const { return core_stop_.has_value(); }
    /// The stop that the user sees. Throws Error, which says what the program is doing, if there is none.
    const Stop& require_stop() const;
    /// Returns once the state is not `deciding`.
    Task<> settle();

    Task<> start(bool stop_at_main);
    Task<> resume(Motion motion, AnyThread thread);
    /// Does nothing to a program that is not running.
    void pause();

    // What the debugger reports.
    void on_stop_record(const mi::Value& results);
    void on_resumed();
    void on_resume_failed(const std::string& message);
    void on_process_gone(std::optional<int> exit_code);
    void on_debugger_gone();

private:
    void enter(RunState state);
    void halt(Stop stop);
    Task<> decide(Stop stop);
    Task<StopPolicy::Verdict> judge(Stop stop);
    Task<> report(Stop stop);
    Task<bool> try_select(AnyThread thread);
    Task<> send(Resume resume);
    void interrupt();

    link::Channel& channel_;
    Selection& selection_;
    const backend::GpuBackend* gpu_;
    Listener& listener_;
    StopPolicy* policy_ = nullptr;

    RunState state_ = RunState::loaded;
    Gate decided_;
    Stop stop_;
    std::optional<Stop> core_stop_;
    /// The thread that the debugger stopped in, whichever the user was shown.
    AnyThread halted_thread_ = mi::ThreadId{1};
    /// The host thread that it named for that stop. Even a GPU stop has one.
    mi::ThreadId halted_host_thread_{1};
    Resume last_resume_;
    bool resume_asked_ = false;
    bool awaiting_entry_ = false;
    bool pause_wanted_ = false;
    /// An interrupt was sent, but another stop came first. Its signal may still stop the next run.
    bool interrupt_outstanding_ = false;
};

}  // namespace gpudap::debugger
