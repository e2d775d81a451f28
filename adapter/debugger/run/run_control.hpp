#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "debugger/run/stop.hpp"
#include "debugger/selection.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

///   loaded -> running <-> deciding -> stopped -> running
/// A core dump or an attached program may go from `loaded` to `deciding`, and any state can go to `ended`.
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
        virtual Task<> before_report(Stop& stop) = 0;
        virtual void on_stopped(const Stop& stop) = 0;
        /// `asked` is false if a console command did it.
        virtual void on_running(bool asked) = 0;
        virtual void on_exited(int code, const std::string& signal_name) = 0;
    };

    RunControl(link::Channel& channel, Selection& selection, const backend::Threads& threads, backend::Stops& stops,
               Listener& listener)
        : channel_(channel), selection_(selection), threads_(threads), stops_(stops), listener_(listener) {
        decided_.open();
    }

    /// Without a policy, every stop is reported.
    void set_policy(StopPolicy& policy) { policy_ = &policy; }
    /// Makes `start` report this stop, and run nothing.
    void use_core_dump(Stop stop);
    /// Returns once the debugger has stopped a program that it attached or connected to, or has gone.
    Task<> await_first_stop();

    RunState state() const { return state_; }
    bool is_running() const { return state_ == RunState::running || state_ == RunState::deciding; }
    bool is_core_dump() const { return is_core_dump_; }
    /// The GPU thread that has halted, if all that has run since the stop before is a step within its kernel.
    std::optional<GpuThread> stepped_gpu_thread() const;
    /// The stop that the user sees. Throws Error, which says what the program is doing, if there is none.
    const Stop& require_stop() const;
    /// Returns once the state is not `deciding`, or the policy has given way.
    Task<> settle();
    /// For a policy to await between the batches of long work: other requests get their turn, as they would if the
    /// program ran. Says whether the user wants a pause. Throws Error if the run has ended.
    Task<bool> give_way();

    enum class Entry : std::uint8_t { run_on, stop_at_main, stay };
    Task<> start(Entry entry);
    /// Unless `asked`, the listener is told that the client has yet to learn of it.
    Task<> resume(Motion motion, AnyThread thread, bool asked = true);
    /// Does nothing to a program that is not running.
    void pause();
    bool wants_pause() const { return pause_wanted_; }
    /// Halts a running program, unseen by the user, until each `hold` has had its `release`.
    /// If the debugger stalls, it throws Error and needs none.
    Task<> hold();
    void release();
    /// Halts the program for good, and sends the command that lets go of it or kills it. Throws Error.
    Task<> leave(mi::Command command);
    /// Lets the program run on with SIGTERM, past any breakpoint.
    Task<> ask_to_end();

    // What the debugger reports.
    /// Its record is being studied, and will be passed on.
    void on_stop_coming() {
        stepped_warp_.reset();
        ++stops_seen_;
    }
    void on_stop_record(const mi::Value& results);
    void on_resumed();
    void on_resume_failed(const std::string& message);
    void on_process_gone(std::optional<int> exit_code);
    void on_thread_exited(mi::ThreadId thread);
    void on_stalled(const std::string& reason);
    void on_debugger_gone();

private:
    void enter(RunState state);
    void halt(Stop stop);
    Task<> decide(Stop stop);
    Task<StopPolicy::Verdict> consult_policy(Resume request);
    /// `stop` is what the user sees if the verdict cannot be had or carried out.
    Task<> carry_out(Task<StopPolicy::Verdict> judgement, Stop stop);
    Task<StopPolicy::Verdict> judge(Stop stop, bool was_held);
    Task<> report(Stop stop);
    Task<bool> try_select(AnyThread thread);
    Task<> send(Resume resume, bool asked = true);
    void interrupt();
    Task<> queue_sigterm();
    Task<> end_step_of_exited_warp(GpuThread stepped);
    Task<> end_step_of_exited_thread();

    link::Channel& channel_;
    Selection& selection_;
    const backend::Threads& threads_;
    backend::Stops& stops_;
    Listener& listener_;
    StopPolicy* policy_ = nullptr;

    RunState state_ = RunState::loaded;
    Gate decided_;
    Stop stop_;
    /// Where a core dump stands, or a program that the debugger did not start.
    std::optional<Stop> first_stop_;
    bool is_core_dump_ = false;
    /// Opens when the program is not running. While there are holds, a stop waits at `released_` to be judged.
    Gate halted_;
    Gate released_;
    int holds_ = 0;
    /// Set while those that wait for a halt are being sent away.
    std::string stall_;
    /// The debugger has said that the process is gone, with this code if it gave one.
    bool is_process_gone_ = false;
    std::optional<int> announced_exit_code_;
    /// The thread that the debugger stopped in, whichever the user was shown.
    AnyThread halted_thread_ = mi::ThreadId{1};
    /// The host thread that it named for that stop. Even a GPU stop has one.
    mi::ThreadId halted_host_thread_{1};
    Resume last_resume_;
    /// The debugger's number for the warp that is being stepped, if it has one.
    std::optional<mi::ThreadId> stepped_warp_;
    std::uint64_t stops_seen_ = 0;
    /// For the next stop.
    std::string pending_explanation_;
    bool resume_asked_ = false;
    bool resume_is_ours_ = false;
    bool motion_is_known_ = true;
    bool awaiting_entry_ = false;
    bool pause_wanted_ = false;
    bool gave_way_ = false;
    /// An interrupt was sent, but another stop came first. Its signal may still stop the next run.
    bool interrupt_outstanding_ = false;
};

}  // namespace gpudap::debugger
