#include "session/process.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <utility>

#include "backend/registry.hpp"
#include "base/error.hpp"

namespace gpudap::session {
namespace {

constexpr std::chrono::seconds sigterm_patience{2};
constexpr std::chrono::seconds detach_patience{10};
constexpr std::chrono::milliseconds time_between_looks_for_death{500};

}  // namespace

Process::Process(SharedParts shared, EventSender events, Connection connection)
    : shared_(shared),
      events_(std::move(events)),
      connection_(std::move(connection)),
      deadline_(shared.loop),
      next_look_for_death_(shared.loop) {}

os::Terminal* Process::terminal() const {
    if (connection_.plain_run) return &connection_.plain_run->terminal();
    const bool is_ours = connection_.process != nullptr && connection_.config.target.is_started_by_us();
    return is_ours ? connection_.process->terminal() : nullptr;
}

std::string Process::why_breakpoints_wait() const {
    if (connection_.sanitizer) return "The program runs under a sanitizer, which stops at no breakpoint.";
    if (connection_.plain_run) return "The program runs without debugging.";
    return debuggee_ ? debuggee_->debugger().bindings().why_closed() : std::string(debugger::debugger_not_started);
}

void Process::require_not_ending() const {
    if (phase_ == Phase::ending) throw Error(ErrorId::debugger_gone, "The debug session has ended.");
}

Task<> Process::load(recording::Recorder* recorder) {
    require_not_ending();
    if (connection_.plain_run) {
        if (connection_.children) watch_children();
        phase_ = Phase::loaded;
        co_return;
    }
    std::unique_ptr<link::Link> link = std::move(connection_.link);
    if (recorder != nullptr) link = std::make_unique<recording::RecordingLink>(std::move(link), *recorder);
    channel_ = std::make_unique<link::Channel>(shared_.loop, std::move(link));
    backend::Backend backend = co_await backend::identify(*channel_);
    if (connection_.process != nullptr && !backend.sees_gpu()) connection_.process->note_host_only_debugger();
    debuggee_ = std::make_unique<Debuggee>(shared_, events_, connection_, *channel_, std::move(backend));
    if (connection_.children) watch_children();
    co_await debuggee_->debugger().load(connection_.config.target);
    co_await shared_.breakpoints.bind_in(*debuggee_);
    require_not_ending();
    phase_ = Phase::loaded;
}

void Process::watch_children() {
    const auto why_unwatched = [this]() -> std::string {
        const LaunchConfig& config = connection_.config;
        const bool was_chosen = config.debugger != backend::automatic_debugger || !config.debugger_path.empty();
        if (was_chosen || debuggee_->debugger().has_gpu()) return {};
        return fmt::format("It runs under plain gdb. Name {} in 'debuggerPath'.",
                           fmt::join(backend::gpu_debugger_names(), " or "));
    };
    const ChildWatcher::Program program{[this] { return connection_.process->program_id(); }, why_unwatched};
    connection_.children->start([this](ProcessId /*none*/, const Event& event) { events_.send(event); },
                                connection_.plain_run ? std::nullopt : std::optional(program));
}

Task<> Process::start() {
    require_not_ending();
    phase_ = Phase::started;
    // The debugger holds the process now.
    if (connection_.config.hold) connection_.config.hold->release();
    if (debuggee_) {
        if (connection_.process != nullptr) look_for_death_at_stop();
        co_await debuggee_->debugger().start();
    } else {
        start_without_debugger();
    }
}

void Process::start_without_debugger() {
    const auto on_exit = [this](int code, const std::string& signal_name) {
        events_.send(ProgramOutputEnded{});
        if (connection_.sanitizer) events_.send(connection_.sanitizer->read_report(shared_.sources.paths()));
        events_.report_exit(code, signal_name);
    };
    connection_.plain_run->start([this](std::string_view bytes) { events_.send(ProgramOutput{bytes}); }, on_exit);
}

// A debugger learns of a death only while its program runs, but a launcher kills its workers wherever they stand. A
// pidfd would not tell of that, since it waits for the debugger to reap the program's threads.
void Process::look_for_death_at_stop() {
    if (phase_ == Phase::ending) return;
    debugger::RunControl& run = debuggee_->debugger().run();
    if (run.state() == debugger::RunState::stopped && connection_.process->has_program_died_unreported()) {
        run.on_process_gone(std::nullopt);
    } else {
        next_look_for_death_.start(time_between_looks_for_death, [this] { look_for_death_at_stop(); });
    }
}

void Process::hold_program_output(bool held) {
    if (channel_) channel_->hold_program_output(held);
    if (connection_.plain_run) connection_.plain_run->terminal().output().hold(held);
}

// While the program runs, the signal that aborts a command would stop the program instead.
void Process::abort_command_at_stop() {
    if (!debuggee_) return;
    const debugger::RunState state = debuggee_->debugger().run().state();
    const bool stopped = state == debugger::RunState::stopped || state == debugger::RunState::resuming;
    if (stopped && connection_.process != nullptr && channel_->awaits_answer()) connection_.process->abort_command();
}

void Process::cancel_command() {
    abort_command_at_stop();
    if (connection_.process != nullptr) connection_.process->lose_patience();
}

// A replay waits on nothing, and so has no deadlines.
void Process::unless_done_in(std::chrono::seconds patience, Callback callback) {
    if (!connection_.recording) deadline_.start(patience, std::move(callback));
}

void Process::terminate() {
    if (phase_ == Phase::ending) return;
    if (phase_ != Phase::started || connection_.config.target.is_core_dump() || connection_.replay != nullptr) {
        tasks_.start(end_and_report(true));
        return;
    }
    unless_done_in(sigterm_patience, [this] { tasks_.start(end_and_report(true)); });
    abort_command_at_stop();
    if (debuggee_) tasks_.start(ask_to_end());
    if (connection_.plain_run) connection_.plain_run->ask_to_end();
}

Task<> Process::ask_to_end() {
    try {
        co_await debuggee_->debugger().ask_to_end();
    } catch (const Error&) {
        // The deadline ends the program instead.
        co_return;
    }
}

Task<> Process::end_and_report(bool ends_program) {
    co_await end(ends_program);
    events_.send(ProcessEnded{});
}

Task<> Process::leave_program(bool ends_program) {
    unless_done_in(ends_program ? sigterm_patience : detach_patience, [this] { tasks_.start(close()); });
    if (connection_.process != nullptr) connection_.process->rouse();
    channel_->forget_stall();
    abort_command_at_stop();
    try {
        if (ends_program) co_await debuggee_->debugger().kill();
        if (!ends_program) co_await debuggee_->debugger().detach();
        if (!ends_program && connection_.process != nullptr) connection_.process->spare_program();
    } catch (const Error& error) {
        if (!ends_program)
            events_.warn(
                std::string(
                    "The debugger did not let go of the program cleanly, so its breakpoints may remain there. ") +
                error.what());
    }
}

Task<> Process::end(std::optional<bool> ends_program) {
    if (std::exchange(phase_, Phase::ending) != Phase::ending) {
        const debugger::Target& target = connection_.config.target;
        const bool ends = ends_program.value_or(!target.attaches);
        // The debugger's own exit ends a program that it started.
        const bool has_program = debuggee_ && !target.is_core_dump() && connection_.replay == nullptr;
        if (has_program && !(ends && target.is_started_by_us())) co_await leave_program(ends);
        deadline_.cancel();
        co_await close();
        ended_.open();
    }
    co_await ended_.pass();
    // The caller may destroy this process, so its callbacks and coroutines must have left the stack by then.
    co_await shared_.loop.yield();
}

Task<> Process::close() {
    if (connection_.plain_run) connection_.plain_run->end();
    if (channel_) co_await channel_->close();
    if (connection_.config.hold) connection_.config.hold->release();
    connection_.children.reset();
    if (debuggee_) debuggee_->debugger().on_closed();
}

}  // namespace gpudap::session
