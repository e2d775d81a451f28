#include "session/debuggee.hpp"

#include <chrono>
#include <utility>

#include "gpu/stops/each_warp_hits.hpp"
#include "gpu/stops/step_into_kernel.hpp"
#include "gpu/stops/whole_gpu_hits.hpp"
#include "session/breakpoints/unbound_breakpoints.hpp"
#include "session/recordings/recorded_stops.hpp"
#include "session/stop_diagnosis.hpp"

namespace gpudap::session {

Debuggee::Debuggee(SharedParts shared, const EventSender& events, const Connection& connection, link::Channel& channel,
                   backend::Backend backend)
    : shared_(shared),
      events_(events),
      connection_(connection),
      channel_(channel),
      debugger_(channel, std::move(backend), *this, *this) {
    debugger::StopPipeline& pipeline = debugger_.pipeline();
    gpu::SearchListener& listener = *this;
    const backend::HitReporting reporting = debugger_.backend().stops().hit_reporting();
    if (connection.replay != nullptr) {
        pipeline.set_hit_handler(std::make_unique<RecordedHits>(*connection.replay));
    } else if (reporting == backend::HitReporting::whole_gpu) {
        pipeline.set_hit_handler(std::make_unique<gpu::WholeGpuHits>(debugger_, search_));
        pipeline.set_launch_follower(std::make_unique<gpu::StepIntoKernel>(debugger_, channel));
    } else if (reporting == backend::HitReporting::each_warp) {
        pipeline.set_hit_handler(std::make_unique<gpu::EachWarpHits>(debugger_, listener));
    }
}

Task<> Debuggee::proceed(bool was_requested) {
    return debugger_.run().resume(debugger::MotionKind::proceed, threads_.current(), was_requested);
}

Task<> Debuggee::step(debugger::MotionKind kind, debugger::AnyThread thread) {
    return debugger_.run().resume(kind, thread);
}

void Debuggee::pause() {
    if (!is_running() && !second_look_.is_under_way()) require_stop();
    debugger_.run().pause();
}

void Debuggee::pause_search() {
    if (search_.is_active()) debugger_.run().pause();
}

void Debuggee::withdraw() {
    if (debugger_.run().state() == debugger::RunState::stopped) events_.send(Resumed{false});
    threads_.drop_all();
}

Task<> Debuggee::before_report(debugger::Stop& stop) {
    const std::optional<std::string> earlier_look = second_look_.finish();
    diagnosis_ = co_await diagnose_stop(debugger_, stop, earlier_look);
    // After a step, running on would let go of threads that the user holds.
    const bool may_run_on = debugger_.target().gpu_options.looks_twice && connection_.replay == nullptr &&
                            !debugger_.run().is_core_dump() && !debugger_.run().is_stepping();
    if (diagnosis_ && diagnosis_->kind == gpu::Diagnosis::Kind::wait && !earlier_look && may_run_on) {
        second_look_.plan(diagnosis_->fingerprint);
        co_return;
    }
    co_await threads_.prepare_for_stop(stop.thread);
    if (connection_.takes_snapshots) co_await record_stop(debugger_, stop, shared_.recorder, shared_.sources);
}

void Debuggee::on_stopped(const debugger::Stop& stop) {
    if (second_look_.is_under_way()) {
        second_look_.start(stop.thread, [this, stop] { on_stopped(stop); });
        return;
    }
    // In a walk through a recording no time passes, so any output would look like a flood.
    if (connection_.replay == nullptr)
        events_.notify(printf_notices_.take_loss_notice() + printf_notices_.take_delay_notice(stop));
    threads_.show_stop(stop.thread);
    last_stop_ = {stop.reason, Threads::key_of(stop.thread), stop.summary, stop.explanation};
    const debugger::Binding* hit = stop.breakpoint ? debugger_.bindings().find(*stop.breakpoint) : nullptr;
    if (stop.gpu_data_breakpoint) hit = debugger_.bindings().find(*stop.gpu_data_breakpoint);
    if (hit != nullptr) last_stop_.hit = {hit->status.id, hit->spec};
    events_.send(last_stop_);
}

void Debuggee::on_running(bool asked) {
    if (second_look_.is_under_way()) return;
    events_.send(Resumed{asked, connection_.reports_progress && debugger_.run().is_stepping()});
}

Task<> Debuggee::before_exit() {
    second_look_.finish();
    events_.send(ProgramOutputEnded{});
    if (connection_.children) connection_.children->catch_up();
    // The stops of a recording come whatever breakpoints there are, so none of those is expected to bind.
    if (connection_.replay != nullptr) co_return;
    events_.notify(printf_notices_.take_loss_notice());
    co_await explain_unbound_breakpoints(*this, shared_.breakpoints);
    explain_breakpoints_of_unfollowed_children(*this);
}

void Debuggee::on_exited(int code, const std::string& signal_name) {
    events_.send(ProgramOutputEnded{});
    threads_.drop_gpu_threads();
    events_.report_exit(code, signal_name);
}

void Debuggee::on_program_output(std::string_view bytes) {
    printf_notices_.on_output(bytes, channel_.now());
    events_.send(ProgramOutput{bytes});
}

void Debuggee::on_debugger_lost(const std::string& reason) {
    events_.send(ProgramOutputEnded{});
    events_.warn(reason);
    threads_.drop_gpu_threads();
    events_.send(ProcessEnded{});
}

void Debuggee::on_binding_changed(const debugger::BreakpointStatus& status) {
    shared_.breakpoints.on_binding_changed(status);
}

debugger::BreakpointId Debuggee::adopt(const debugger::BreakpointSpec& spec, const debugger::BreakpointStatus& status) {
    return shared_.breakpoints.adopt(spec, status);
}

void Debuggee::on_deleted_in_console(const debugger::BreakpointStatus& status) {
    shared_.breakpoints.on_deleted_in_console(status);
}

void Debuggee::on_search_progress(const gpu::SearchProgress& progress) {
    if (connection_.reports_progress) events_.send(SearchProgressed{progress, channel_.now()});
}

}  // namespace gpudap::session
