#include "dap/run.hpp"

#include <utility>

#include "backend/registry.hpp"
#include "dap/recorded_stops.hpp"
#include "gpu/stops/search_policy.hpp"
#include "gpu/stops/step_keeper.hpp"
#include "gpu/stops/warp_policy.hpp"

namespace gpudap::dap {
namespace {

constexpr std::chrono::seconds sigterm_patience{2};
constexpr std::chrono::seconds detach_patience{10};

}  // namespace

Run::Run(EventLoop& loop, Connection connection, Reporter& reporter)
    : loop_(loop), connection_(std::move(connection)), reporter_(reporter), deadline_(loop) {}

os::Terminal* Run::terminal() const {
    if (connection_.plain_run) return &connection_.plain_run->terminal();
    const bool is_ours = connection_.process != nullptr && connection_.config.target.is_started_by_us();
    return is_ours ? connection_.process->terminal() : nullptr;
}

Task<> Run::load(debugger::Breakpoints& breakpoints, gpu::SearchListener& listener, recording::Recorder* recorder) {
    if (ending_) throw Error(ErrorId::debugger_gone, "The debug session has ended.");
    if (connection_.plain_run) {
        breakpoints.detach(connection_.sanitizer ? "The program runs under a sanitizer, which stops at no breakpoint."
                                                 : "The program runs without debugging.");
        co_return;
    }
    std::unique_ptr<link::Link> link = std::move(connection_.link);
    if (recorder != nullptr) link = std::make_unique<recording::RecordingLink>(std::move(link), *recorder);
    channel_ = std::make_unique<link::Channel>(loop_, std::move(link));

    backend::Backend backend = co_await backend::identify(*channel_);
    debugger_ = std::make_unique<debugger::Debugger>(*channel_, std::move(backend), breakpoints, reporter_);
    focus_ = std::make_unique<gpu::Focus>(*debugger_);
    listed_threads_ =
        std::make_unique<gpu::ListedThreads>(*debugger_, [this](const std::string& text) { reporter_.warn(text); });
    search_ = std::make_unique<gpu::Search>(*debugger_, listener);
    if (connection_.replay != nullptr) {
        policy_ = std::make_unique<RecordedStopPolicy>(*connection_.replay);
    } else if (debugger_->backend().stops().hit_reporting() == backend::HitReporting::each_warp) {
        policy_ = std::make_unique<gpu::WarpPolicy>(*debugger_, listener);
    } else if (debugger_->has_gpu()) {
        policy_ = std::make_unique<gpu::SearchPolicy>(*debugger_, *search_);
    } else {
        policy_ = std::make_unique<gpu::StepKeeper>(*debugger_);
    }
    debugger_->run().set_policy(*policy_);
    co_await debugger_->load(connection_.config.target);
}

Task<> Run::start() {
    if (ending_) throw Error(ErrorId::debugger_gone, "The debug session has ended.");
    started_ = true;
    if (debugger_) {
        co_await debugger_->start();
    } else {
        connection_.plain_run->start([this](std::string_view bytes) { reporter_.on_program_output(bytes); },
                                     [this](int code) {
                                         if (connection_.sanitizer) reporter_.show_findings(*connection_.sanitizer);
                                         reporter_.on_exited(code, {});
                                     });
    }
}

void Run::hold_program_output(bool held) {
    if (channel_) channel_->hold_program_output(held);
    if (connection_.plain_run) connection_.plain_run->terminal().output().hold(held);
}

void Run::abort_command() {
    const bool stopped = debugger_ && debugger_->run().state() == debugger::RunState::stopped;
    if (stopped && connection_.process != nullptr && channel_->awaits_answer()) connection_.process->abort_command();
}

void Run::cancel_command() {
    abort_command();
    if (connection_.process != nullptr) connection_.process->lose_patience();
}

void Run::unless_done_in(std::chrono::seconds patience, Callback callback) {
    if (!connection_.recording) deadline_.start(patience, std::move(callback));
}

void Run::terminate() {
    if (ending_) return;
    const bool can_be_asked = started_ && !connection_.config.target.is_core_dump() && connection_.replay == nullptr;
    if (!can_be_asked) {
        spawn(end_unasked(shared_from_this()));
        return;
    }
    unless_done_in(sigterm_patience, [this] { spawn(end_unasked(shared_from_this())); });
    abort_command();
    if (debugger_) spawn(ask_to_end(shared_from_this()));
    if (connection_.plain_run) connection_.plain_run->ask_to_end();
}

Task<> Run::ask_to_end(std::shared_ptr<Run> self) {
    try {
        co_await self->debugger_->ask_to_end();
    } catch (const Error&) {
        // The deadline ends it.
        co_return;
    }
}

Task<> Run::end_unasked(std::shared_ptr<Run> self) {
    co_await self->end(true);
    self->reporter_.end_session();
}

Task<> Run::leave_program(bool ends_program) {
    unless_done_in(ends_program ? sigterm_patience : detach_patience, [this] { spawn(close()); });
    if (connection_.process != nullptr) connection_.process->rouse();
    channel_->forget_stall();
    abort_command();
    try {
        if (ends_program) co_await debugger_->kill();
        if (!ends_program) co_await debugger_->detach();
        if (!ends_program && terminal() != nullptr) connection_.process->spare_program();
    } catch (const Error& error) {
        if (!ends_program)
            reporter_.warn(
                std::string(
                    "The debugger did not let go of the program cleanly, so its breakpoints may remain there. ") +
                error.what());
    }
}

Task<> Run::end(std::optional<bool> ends_program) {
    if (!std::exchange(ending_, true)) {
        const debugger::Target& target = connection_.config.target;
        const bool ends = ends_program.value_or(!target.attaches);
        // The debugger's own exit ends a program that it started.
        const bool has_program = debugger_ && !target.is_core_dump() && connection_.replay == nullptr;
        if (has_program && !(ends && target.is_started_by_us())) co_await leave_program(ends);
        deadline_.cancel();
        co_await close();
        ended_.open();
    }
    co_await ended_.pass();
    // The caller may destroy this run, whose callbacks must have returned by then.
    co_await loop_.yield();
}

Task<> Run::close() {
    if (connection_.plain_run) connection_.plain_run->end();
    if (channel_) co_await channel_->close();
    if (debugger_) debugger_->run().on_debugger_gone();
}

}  // namespace gpudap::dap
