#include "session/debuggee.hpp"

#include <chrono>
#include <utility>

#include "gpu/stops/search_policy.hpp"
#include "gpu/stops/step_keeper.hpp"
#include "gpu/stops/warp_policy.hpp"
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
      debugger_(channel, std::move(backend), shared.breakpoints, *this),
      policy_(choose_policy()) {
    debugger_.run().set_policy(*policy_);
}

std::unique_ptr<debugger::StopPolicy> Debuggee::choose_policy() {
    gpu::SearchListener& listener = *this;
    if (connection_.replay != nullptr) return std::make_unique<RecordedStopPolicy>(*connection_.replay);
    if (!debugger_.has_gpu()) return std::make_unique<gpu::StepKeeper>(debugger_);
    if (debugger_.backend().stops().hit_reporting() == backend::HitReporting::each_warp)
        return std::make_unique<gpu::WarpPolicy>(debugger_, listener);
    return std::make_unique<gpu::SearchPolicy>(debugger_, search_);
}

Task<> Debuggee::proceed() {
    return debugger_.run().resume(debugger::Motion::proceed, threads_.current());
}

Task<> Debuggee::step(debugger::Motion kind, debugger::AnyThread thread) {
    return debugger_.run().resume(kind, thread);
}

void Debuggee::pause() {
    if (!is_running()) require_stop();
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
    diagnosis_ = co_await diagnose_stop(debugger_, stop);
    co_await threads_.prepare_for_stop(stop.thread);
    if (connection_.takes_snapshots) co_await record_stop(debugger_, stop, shared_.recorder, shared_.sources);
}

void Debuggee::on_stopped(const debugger::Stop& stop) {
    threads_.show_stop(stop.thread);
    last_stop_ = {stop.reason, Threads::key_of(stop.thread), stop.summary, stop.explanation};
    if (const auto* const hit = stop.breakpoint ? debugger_.breakpoints().find(*stop.breakpoint) : nullptr)
        last_stop_.hit = {hit->status.id, hit->spec};
    events_.send(last_stop_);
}

Task<> Debuggee::before_exit() {
    events_.send(ProgramOutputEnded{});
    // The stops of a recording come whatever breakpoints there are, so none of those is expected to bind.
    if (connection_.replay == nullptr) co_await explain_unbound_breakpoints(*this);
}

void Debuggee::on_exited(int code, const std::string& signal_name) {
    events_.send(ProgramOutputEnded{});
    if (!signal_name.empty()) events_.warn("The program was ended by " + signal_name + ".");
    threads_.drop_gpu_threads();
    events_.send(ProcessEnded{code});
}

void Debuggee::on_debugger_lost(const std::string& reason) {
    events_.send(ProgramOutputEnded{});
    events_.warn(reason);
    threads_.drop_gpu_threads();
    events_.send(ProcessEnded{});
}

void Debuggee::on_search_progress(const gpu::SearchProgress& progress) {
    if (connection_.reports_progress) events_.send(SearchProgressed{progress, channel_.now()});
}

}  // namespace gpudap::session
