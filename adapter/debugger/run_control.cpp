#include "debugger/run_control.hpp"

#include <csignal>
#include <utility>

#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

using link::Effect;

link::Request request_for(Motion motion) {
    switch (motion) {
        case Motion::step_over: return {mi::commands::next(), Effect::step};
        case Motion::step_into: return {mi::commands::step(), Effect::step};
        case Motion::step_out: return {mi::commands::finish(), Effect::step};
        case Motion::proceed: break;
    }
    return {mi::commands::resume(), Effect::proceed};
}

}  // namespace

void RunControl::use_core_dump(const mi::Value& results) {
    core_stop_ = interpret_stop(results, gpu_, false);
}

const Stop& RunControl::require_stop() const {
    if (state_ == RunState::stopped) return stop_;
    if (state_ == RunState::loaded) throw Error(ErrorId::wrong_state, "The program has not started yet.");
    if (state_ == RunState::ended) throw Error(ErrorId::wrong_state, "The program has ended.");
    throw Error(ErrorId::wrong_state, "The program is running. Pause it first.");
}

Task<> RunControl::settle() {
    while (state_ == RunState::deciding) co_await decided_.pass();
}

void RunControl::enter(RunState state) {
    state_ = state;
    if (state == RunState::deciding) decided_.shut();
}

Task<> RunControl::start(bool stop_at_main) {
    if (core_stop_) {
        halt(*core_stop_);
        co_return;
    }
    awaiting_entry_ = stop_at_main;
    resume_asked_ = true;
    const link::Reply reply = co_await channel_.send(mi::commands::run(stop_at_main), Effect::proceed);
    reply.require();
}

Task<> RunControl::resume(Motion motion, AnyThread thread) {
    require_stop();
    if (is_core_dump()) {
        throw Error(ErrorId::wrong_state, "A core dump cannot run or step. You can look at any thread in it.");
    }
    const Resume request{motion, {thread}};
    std::optional<Stop> queued;
    if (policy_ != nullptr) queued = co_await policy_->before_resume(request);
    if (!queued) {
        co_await send(request);
        co_return;
    }
    listener_.on_running(true);
    enter(RunState::deciding);
    co_await report(std::move(*queued));
}

Task<bool> RunControl::try_select(AnyThread thread) {
    const Context context{thread};
    try {
        co_await selection_.select(context);
        co_return true;
    } catch (const Error& error) {
        if (error.id() == ErrorId::debugger_gone) throw;
        co_return false;
    }
}

Task<> RunControl::send(Resume resume) {
    // The debugger steps only the side that is selected, host or GPU, off its breakpoint; the other would hit it again.
    // On the GPU, the selected thread is the one that it prefers for the next stop.
    const bool stays_on_gpu = resume.from.gpu_thread() != nullptr && std::holds_alternative<GpuThread>(halted_thread_);
    if (resume.motion == Motion::proceed && !stays_on_gpu) resume.from = {halted_thread_};
    // A GPU step is booked to whichever host thread was selected last. If that is not the one that GPU events come in
    // on, a step into a function never ends.
    if (resume.from.gpu_thread() != nullptr) co_await try_select(halted_host_thread_);
    if (resume.motion == Motion::proceed) {
        const bool selected = co_await try_select(resume.from.thread);
        if (!selected) resume.from = {};
    }
    last_resume_ = resume;
    resume_asked_ = true;
    const link::Reply reply = co_await selection_.act(resume.from, request_for(resume.motion));
    resume_asked_ = false;
    reply.require();
}

void RunControl::pause() {
    if (!is_running() || std::exchange(pause_wanted_, true)) return;
    if (state_ == RunState::running) interrupt();
}

void RunControl::interrupt() {
    interrupt_outstanding_ = true;
    channel_.post(mi::commands::interrupt(), Effect::interrupt);
}

void RunControl::on_resumed() {
    const bool hidden = is_running();
    const bool asked = std::exchange(resume_asked_, false);
    if (!asked) last_resume_ = {};
    enter(RunState::running);
    if (!hidden) listener_.on_running(asked);
    if (pause_wanted_) interrupt();
    decided_.open();
}

void RunControl::on_resume_failed(const std::string& message) {
    if (state_ != RunState::running) return;
    halt({.reason = StopReason::exception,
          .thread = halted_thread_,
          .summary = "Could not resume",
          .explanation = "The debugger could not resume the program: " + std::string(mi::trim(message))});
}

void RunControl::on_stop_record(const mi::Value& results) {
    if (state_ == RunState::ended) return;
    const mi::Stop raw = mi::read_stop(results);
    if (raw.reason == mi::StopReason::exited || raw.reason == mi::StopReason::killed_by_signal) {
        enter(RunState::ended);
        listener_.on_exited(exit_code_of(raw), raw.signal_name);
        decided_.open();
        return;
    }
    if (raw.thread) halted_host_thread_ = *raw.thread;
    Stop stop = interpret_stop(results, gpu_, true);
    if (std::holds_alternative<NoThread>(stop.thread)) stop.thread = halted_thread_;
    if (awaiting_entry_ && raw.frame && raw.frame->function == "main" && stop.reason == StopReason::breakpoint) {
        awaiting_entry_ = false;
        stop.reason = StopReason::entry;
    }
    halt(std::move(stop));
}

void RunControl::on_process_gone(std::optional<int> exit_code) {
    // A running program's end is followed by a stop record that says more. A `kill` in the console has none.
    if (state_ != RunState::stopped) return;
    enter(RunState::ended);
    listener_.on_exited(exit_code.value_or(128 + SIGKILL), exit_code ? "" : "SIGKILL");
}

void RunControl::on_debugger_gone() {
    enter(RunState::ended);
    decided_.open();
}

void RunControl::halt(Stop stop) {
    halted_thread_ = stop.thread;
    enter(RunState::deciding);
    selection_.forget();
    listener_.on_halted();
    spawn(decide(std::move(stop)));
}

Task<StopPolicy::Verdict> RunControl::judge(Stop stop) {
    const bool interrupted = stop.reason == StopReason::pause;
    const bool outstanding =
        std::exchange(interrupt_outstanding_, interrupt_outstanding_ && pause_wanted_ && !interrupted);
    if (interrupted && outstanding && !pause_wanted_) co_return last_resume_;
    if (policy_ == nullptr) co_return stop;
    co_return co_await policy_->on_stop(std::move(stop));
}

Task<> RunControl::decide(Stop stop) {
    try {
        const StopPolicy::Verdict verdict = co_await judge(stop);
        if (const auto* shown = std::get_if<Stop>(&verdict)) {
            stop = *shown;
        } else if (pause_wanted_) {
            stop = {.reason = StopReason::pause, .thread = stop.thread};
        } else {
            co_await send(std::get<Resume>(verdict));
            co_return;
        }
    } catch (const std::exception& error) {
        // A stop that could not be judged is shown as it came.
        stop.explanation += (stop.explanation.empty() ? "" : " ") + std::string(error.what());
    }
    co_await report(std::move(stop));
}

Task<> RunControl::report(Stop stop) {
    if (state_ == RunState::deciding) co_await listener_.before_report(stop);
    if (state_ != RunState::deciding) co_return;
    stop_ = std::move(stop);
    pause_wanted_ = false;
    enter(RunState::stopped);
    listener_.on_stopped(stop_);
    decided_.open();
}

}  // namespace gpudap::debugger
