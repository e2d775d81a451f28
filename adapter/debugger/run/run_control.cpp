#include "debugger/run/run_control.hpp"

#include <fmt/format.h>

#include <csignal>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

using link::Effect;

link::Request request_for(Motion motion) {
    switch (motion) {
        case Motion::step_over: return {mi::commands::next(), Effect::step};
        case Motion::step_into: return {mi::commands::step(), Effect::step};
        case Motion::step_out: return {mi::commands::finish(), Effect::step};
        case Motion::instruction_over: return {mi::commands::next_instruction(), Effect::step};
        case Motion::instruction_into: return {mi::commands::step_instruction(), Effect::step};
        case Motion::proceed: break;
    }
    return {mi::commands::resume(), Effect::proceed};
}

}  // namespace

void RunControl::use_core_dump(Stop stop) {
    first_stop_ = std::move(stop);
    is_core_dump_ = true;
}

Task<> RunControl::await_first_stop() {
    if (!first_stop_ && state_ == RunState::loaded) co_await halted_.pass();
}

const Stop& RunControl::require_stop() const {
    if (state_ == RunState::stopped) return stop_;
    if (state_ == RunState::loaded) throw Error(ErrorId::wrong_state, "The program has not started yet.");
    if (state_ == RunState::ended) throw Error(ErrorId::wrong_state, "The program has ended.");
    throw Error(ErrorId::wrong_state, "The program is running. Pause it first.");
}

std::optional<GpuThread> RunControl::stepped_gpu_thread() const {
    const GpuThread* const from = last_resume_.from.gpu_thread();
    const auto* const halted = std::get_if<GpuThread>(&halted_thread_);
    const bool frees_others = last_resume_.motion == Motion::proceed || last_resume_.motion == Motion::step_out;
    if (from == nullptr || halted == nullptr || frees_others || from->kernel != halted->kernel) return std::nullopt;
    return *halted;
}

Task<> RunControl::settle() {
    while (state_ == RunState::deciding && !gave_way_) {
        // It may have been opened for a stop that another waiter has since taken back.
        decided_.shut();
        co_await decided_.pass();
    }
}

Task<bool> RunControl::give_way() {
    if (state_ == RunState::deciding) {
        gave_way_ = true;
        decided_.open();
    }
    if (state_ == RunState::deciding && holds_ > 0) {
        halted_.open();
        co_await released_.pass();
    }
    if (state_ == RunState::ended) throw Error(ErrorId::debugger_gone, "The program has ended.");
    co_return pause_wanted_;
}

void RunControl::enter(RunState state) {
    state_ = state;
    gave_way_ = false;
    if (state == RunState::deciding) decided_.shut();
}

Task<> RunControl::start(Entry entry) {
    if (first_stop_ && (is_core_dump_ || entry == Entry::stay || first_stop_->reason == StopReason::exception)) {
        halt(*first_stop_);
        co_return;
    }
    awaiting_entry_ = entry != Entry::run_on;
    if (first_stop_ && awaiting_entry_) channel_.post(mi::commands::break_at_main(), Effect::control);
    resume_asked_ = resume_is_ours_ = true;
    const mi::Command command = first_stop_ ? mi::commands::resume() : mi::commands::run(awaiting_entry_);
    const link::Reply reply = co_await channel_.send(command, Effect::proceed);
    reply.require();
}

Task<> RunControl::resume(Motion motion, AnyThread thread, bool asked) {
    require_stop();
    if (is_core_dump()) {
        throw Error(ErrorId::wrong_state, "A core dump cannot run or step. You can look at any thread in it.");
    }
    const Resume request{motion, {thread}};
    if (policy_ != nullptr && policy_->takes_long_before(request)) {
        listener_.on_running(asked);
        enter(RunState::deciding);
        spawn(carry_out(consult_policy(request), {.reason = StopReason::pause, .thread = thread}));
        co_return;
    }
    std::optional<Stop> queued;
    if (policy_ != nullptr) queued = co_await policy_->before_resume(request);
    if (!queued) {
        co_await send(request, asked);
        co_return;
    }
    listener_.on_running(asked);
    enter(RunState::deciding);
    co_await report(std::move(*queued));
}

Task<StopPolicy::Verdict> RunControl::consult_policy(Resume request) {
    std::optional<Stop> queued = co_await policy_->before_resume(request);
    if (queued) co_return std::move(*queued);
    co_return request;
}

Task<bool> RunControl::try_select(AnyThread thread) {
    const Context context{thread};
    try {
        co_await selection_.select(context);
        co_return true;
    } catch (const Error& error) {
        if (error.is_of_link()) throw;
        co_return false;
    }
}

Task<> RunControl::send(Resume resume, bool asked) {
    // The debugger steps only the side that is selected, host or GPU, off its breakpoint; the other would hit it again.
    // On the GPU, the selected thread is the one that it prefers for the next stop.
    const bool stays_on_gpu = resume.from.gpu_thread() != nullptr &&
                              std::holds_alternative<GpuThread>(halted_thread_) && stops_.prefers_selected_thread();
    if (resume.motion == Motion::proceed && !stays_on_gpu) resume.from = {halted_thread_};
    if (resume.from_host) resume.from = {halted_host_thread_};
    // A GPU step is booked to whichever host thread was selected last. If that is not the one that GPU events come in
    // on, a step into a function never ends.
    if (resume.from.gpu_thread() != nullptr) co_await try_select(halted_host_thread_);
    if (resume.motion == Motion::proceed) {
        const bool selected = co_await try_select(resume.from.thread);
        if (!selected) resume.from = {};
    }
    if (const GpuThread* const stepped = resume.from.gpu_thread();
        stepped != nullptr && resume.motion != Motion::proceed) {
        co_await selection_.select(resume.from);
        stepped_warp_ = threads_.id_of(*stepped);
    }
    last_resume_ = resume;
    resume_asked_ = asked;
    resume_is_ours_ = true;
    const link::Reply reply = co_await selection_.act(resume.from, request_for(resume.motion));
    resume_asked_ = resume_is_ours_ = false;
    reply.require();
}

void RunControl::pause() {
    if (!is_running() || std::exchange(pause_wanted_, true)) return;
    if (state_ == RunState::running) interrupt();
}

Task<> RunControl::hold() {
    const bool is_first = holds_++ == 0;
    if (is_first) released_.shut();
    if (!is_running()) co_return;
    if (is_first) halted_.shut();
    if (is_first && state_ == RunState::running && !pause_wanted_) interrupt();
    co_await halted_.pass();
    if (stall_.empty()) co_return;
    release();
    throw Error(ErrorId::not_answering, stall_);
}

void RunControl::release() {
    if (--holds_ == 0) released_.open();
}

Task<> RunControl::leave(mi::Command command) {
    co_await hold();
    const bool has_program = state_ != RunState::ended && !is_core_dump_ && (state_ != RunState::loaded || first_stop_);
    on_debugger_gone();
    release();
    if (!has_program) co_return;
    const link::Reply reply = co_await channel_.send(command, Effect::control);
    reply.require();
}

Task<> RunControl::ask_to_end() {
    co_await hold();
    const bool was_stopped = state_ == RunState::stopped;
    if (was_stopped) {
        // No request may move the program in between.
        enter(RunState::deciding);
        listener_.on_running(false);
    }
    const Resume onwards;
    last_resume_ = onwards;
    try {
        if (is_running()) co_await queue_sigterm();
    } catch (const Error&) {
        release();
        throw;
    }
    release();
    if (was_stopped) co_await send(onwards);
}

Task<> RunControl::queue_sigterm() {
    co_await try_select(halted_host_thread_);
    std::vector<link::Request> requests;
    for (const char* line : {"disable", "handle SIGTERM nostop noprint pass", "queue-signal SIGTERM"})
        requests.push_back(
            {.command = mi::commands::console(line), .effect = Effect::control, .captures_console = true});
    co_await channel_.send(std::move(requests));
}

void RunControl::interrupt() {
    interrupt_outstanding_ = true;
    channel_.post(mi::commands::interrupt(), Effect::interrupt);
}

void RunControl::on_resumed() {
    const bool hidden = is_running();
    const bool asked = std::exchange(resume_asked_, false);
    motion_is_known_ = std::exchange(resume_is_ours_, false);
    if (!motion_is_known_) last_resume_ = {};
    enter(RunState::running);
    if (!hidden) listener_.on_running(asked);
    if (pause_wanted_ || (holds_ > 0 && hidden)) interrupt();
    decided_.open();
}

void RunControl::on_resume_failed(const std::string& message) {
    if (state_ != RunState::running) return;
    halt({.reason = StopReason::exception,
          .thread = halted_thread_,
          .summary = failed_resume_summary,
          .explanation = "The debugger could not resume the program: " + std::string(mi::trim(message))});
}

void RunControl::on_stop_record(const mi::Value& results) {
    if (state_ == RunState::ended) return;
    mi::Stop raw = mi::read_stop(results);
    // The record may have been cut short.
    if (std::exchange(is_process_gone_, false) && !raw.thread && !raw.frame) {
        raw.reason = mi::StopReason::exited;
        if (!raw.exit_code) raw.exit_code = announced_exit_code_;
    }
    if (raw.reason == mi::StopReason::exited || raw.reason == mi::StopReason::killed_by_signal) {
        enter(RunState::ended);
        if (policy_ != nullptr) policy_->on_program_ended();
        listener_.on_exited(exit_code_of(raw), raw.signal_name);
        halted_.open();
        decided_.open();
        return;
    }
    if (raw.thread && !raw.lane) halted_host_thread_ = *raw.thread;
    Stop stop = interpret_stop(results, stops_, true);
    if (std::holds_alternative<NoThread>(stop.thread)) stop.thread = halted_thread_;
    if (awaiting_entry_ && raw.frame && raw.frame->function == "main" && stop.reason == StopReason::breakpoint) {
        awaiting_entry_ = false;
        stop.reason = StopReason::entry;
    }
    stop.ends_unknown_motion = !motion_is_known_ || state_ == RunState::stopped;
    if (state_ != RunState::loaded) {
        halt(std::move(stop));
        return;
    }
    if (stop.reason != StopReason::exception) stop.reason = StopReason::entry;
    halted_thread_ = stop.thread;
    first_stop_ = std::move(stop);
    halted_.open();
}

void RunControl::on_thread_exited(mi::ThreadId thread) {
    if (state_ != RunState::running || last_resume_.motion == Motion::proceed) return;
    if (const GpuThread* const stepped = last_resume_.from.gpu_thread(); stepped != nullptr && stepped_warp_ == thread)
        spawn(end_step_of_exited_warp(*stepped));
    if (last_resume_.from.thread == AnyThread(thread)) spawn(end_step_of_exited_thread());
}

// gdb 18 then stops the program and sends no record of that.
Task<> RunControl::end_step_of_exited_thread() {
    const std::uint64_t stops_before = stops_seen_;
    try {
        const link::Reply reply = co_await channel_.send(mi::commands::list_threads(), Effect::control);
        const std::vector<mi::Thread> threads = mi::read_threads(reply.record.results);
        if (state_ != RunState::running || stops_seen_ != stops_before || threads.empty() || threads.front().running)
            co_return;
        halted_host_thread_ = threads.front().id;
        pending_explanation_ = "The thread you stepped has exited.";
        halt({.reason = StopReason::step, .thread = halted_host_thread_});
    } catch (const Error&) {
        // The debugger has gone, and that has been told.
        co_return;
    }
}

// gdb then stops the program and sends no record of that, or in older versions lets it run on.
Task<> RunControl::end_step_of_exited_warp(GpuThread stepped) {
    const std::uint64_t stops_before = stops_seen_;
    stepped_warp_.reset();
    pending_explanation_ = fmt::format("The thread you stepped, block {} thread {}, has exited.",
                                       mi::to_string(stepped.block), mi::to_string(stepped.thread));
    try {
        const link::Reply reply =
            co_await channel_.send(mi::commands::describe_thread(halted_host_thread_), Effect::control);
        if (state_ != RunState::running || stops_seen_ != stops_before) co_return;
        const std::vector<mi::Thread> threads = mi::read_threads(reply.record.results);
        if (threads.empty() || threads.front().running) {
            pause();
            co_return;
        }
        const mi::Value no_record;
        co_await stops_.study_stop(channel_, no_record);

        halt({.reason = StopReason::step, .thread = halted_host_thread_});
    } catch (const Error&) {
        // The debugger has gone, and that has been told.
        co_return;
    }
}

void RunControl::on_process_gone(std::optional<int> exit_code) {
    is_process_gone_ = true;
    announced_exit_code_ = exit_code;
    // A running program's end is followed by a stop record that says more. A `kill` in the console has none.
    if (state_ != RunState::stopped) return;
    enter(RunState::ended);
    listener_.on_exited(exit_code.value_or(128 + SIGKILL), exit_code ? "" : "SIGKILL");
}

void RunControl::on_stalled(const std::string& reason) {
    // If it resumes after all, the client has to be told.
    resume_asked_ = false;
    if (state_ != RunState::running) return;
    stall_ = reason;
    halted_.open();
    stall_.clear();
    halted_.shut();
}

void RunControl::on_debugger_gone() {
    enter(RunState::ended);
    halted_.open();
    decided_.open();
}

void RunControl::halt(Stop stop) {
    if (!pending_explanation_.empty()) stop.explain(std::exchange(pending_explanation_, {}));
    halted_thread_ = stop.thread;
    enter(RunState::deciding);
    selection_.forget();
    listener_.on_halted();
    spawn(decide(std::move(stop)));
}

Task<StopPolicy::Verdict> RunControl::judge(Stop stop, bool was_held) {
    const bool interrupted = stop.reason == StopReason::pause;
    const bool outstanding =
        std::exchange(interrupt_outstanding_, interrupt_outstanding_ && (pause_wanted_ || was_held) && !interrupted);
    if (interrupted && outstanding && !pause_wanted_) co_return last_resume_;
    if (policy_ == nullptr) co_return stop;
    co_return co_await policy_->on_stop(std::move(stop));
}

Task<> RunControl::decide(Stop stop) {
    const bool was_held = holds_ > 0;
    if (was_held) {
        halted_.open();
        co_await released_.pass();
        if (state_ != RunState::deciding) co_return;
    }
    co_await carry_out(judge(stop, was_held), stop);
}

Task<> RunControl::carry_out(Task<StopPolicy::Verdict> judgement, Stop stop) {
    try {
        const StopPolicy::Verdict verdict = co_await judgement;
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
        stop.explain(error.what());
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
    halted_.open();
    decided_.open();
}

}  // namespace gpudap::debugger
