#include "dap/reporter.hpp"

#include <fmt/format.h>

#include <utility>

#include "dap/recorded_stops.hpp"
#include "dap/session.hpp"
#include "dap/unbound_breakpoints.hpp"

namespace gpudap::dap {
namespace {

using State = debugger::BreakpointStatus::State;

void name_the_breakpoint(const debugger::Breakpoints::Entry& hit, protocol::StoppedEvent& event) {
    event.hit_breakpoints.push_back(static_cast<std::int32_t>(hit.status.id));
    const auto& place = hit.spec.place;
    if (std::holds_alternative<debugger::FunctionName>(place)) event.reason = "function breakpoint";
    if (std::holds_alternative<debugger::CodeAddress>(place)) event.reason = "instruction breakpoint";
    if (std::holds_alternative<debugger::WatchedData>(place)) event.reason = "data breakpoint";
    if (const auto* const exception = std::get_if<debugger::CppException>(&place)) {
        event.reason = "exception";
        event.description =
            exception->event == mi::commands::ExceptionEvent::thrown ? "C++ exception thrown" : "C++ exception caught";
    }
}

}  // namespace

protocol::Breakpoint Reporter::describe(const debugger::BreakpointStatus& status) const {
    const bool pending = status.state == State::pending;
    protocol::Breakpoint breakpoint{
        .id = static_cast<std::int32_t>(status.id),
        .verified = status.state == State::bound || (pending && session_.client().drops_unverified_breakpoints()),
        .message = status.message};
    if (!breakpoint.verified) breakpoint.reason = pending ? "pending" : "failed";
    if (status.source) {
        breakpoint.source = session_.sources().describe_as_named(status.source->file);
        breakpoint.line = session_.client().to_client_line(status.source->line);
    }
    const bool can_foresee = session_.has_debugger() && session_.debugger().has_gpu() &&
                             session_.debugger().run().state() != debugger::RunState::ended;
    if (pending && status.source && can_foresee)
        breakpoint.message = mi::trim(foresee_unbound(session_, status.source->file) + " " + breakpoint.message);
    if (status.address) breakpoint.instruction_reference = fmt::format("{:#x}", *status.address);
    return breakpoint;
}

void Reporter::warn(const std::string& sentence) {
    session_.outbox().send_message(sentence + "\n", "stderr");
}

void Reporter::on_breakpoint(const debugger::BreakpointStatus& status, debugger::Breakpoints::Change change) {
    using Change = debugger::Breakpoints::Change;
    protocol::BreakpointChangedEvent event{describe(status)};
    if (change != Change::changed) event.reason = change == Change::added ? "new" : "removed";
    session_.outbox().send(std::move(event));
    // A grey dot is easy to miss, and the program is about to run past it.
    if (change == Change::changed && status.state == State::failed) warn("A breakpoint failed: " + status.message);
}

std::string Reporter::debugger_path(const std::string& users_path) {
    return session_.sources().paths().to_debugger(users_path);
}

std::string Reporter::users_path(const std::string& debugger_path) {
    return session_.sources().paths().to_editor(debugger_path);
}

void Reporter::announce_thread(protocol::ThreadId thread, bool started) {
    if (!session_.client().keeps_ended_threads()) session_.outbox().send(protocol::ThreadEvent{thread, started});
}

void Reporter::set_focus(const backend::GpuThread* thread) {
    gpu::Focus& focus = session_.focus();
    const bool listed = thread != nullptr;
    if (focus.thread().has_value() != listed) announce_thread(gpu_focus_id, listed);
    focus.set(listed ? std::optional(*thread) : std::nullopt);
}

bool Reporter::announce_listed_threads() {
    const gpu::ListedThreads::Entries& now = session_.listed_threads().entries();
    for (int slot = 1; slot <= gpu::ListedThreads::slots; ++slot) {
        if (now.contains(slot) != announced_.contains(slot)) announce_thread(id_of_slot(slot), now.contains(slot));
    }
    return std::exchange(announced_, now) != now;
}

void Reporter::drop_gpu_threads() {
    if (!session_.has_debugger()) return;
    set_focus(nullptr);
    session_.listed_threads().clear();
    announce_listed_threads();
}

Task<> Reporter::move_focus(backend::GpuThread thread) {
    if (session_.focus().thread() == thread) co_return;
    set_focus(&thread);
    co_await session_.listed_threads().refresh(thread);
    announce_listed_threads();
    invalidate();
}

Task<> Reporter::refresh_listed_threads() {
    co_await session_.listed_threads().refresh(session_.focus().thread());
    if (announce_listed_threads()) invalidate();
}

void Reporter::invalidate() {
    session_.handles().drop_gpu_handles();
    if (session_.client().takes_invalidated()) {
        session_.outbox().send(protocol::InvalidatedEvent{{"threads", "stacks", "variables"}});
    } else {
        // On the thread that is already stopped: nvim-dap answers a stop of any other by continuing.
        session_.outbox().send(protocol::StoppedEvent{last_stop_.reason, last_stop_.thread, "GPU threads changed"});
    }
}

Task<> Reporter::diagnose(debugger::Stop& stop) {
    diagnosis_.reset();
    debugger::Debugger& debugger = session_.debugger();
    // A pause that explains itself has cut short a search, and that is why the GPU stands still.
    const bool may_hang = stop.reason == debugger::StopReason::pause && stop.explanation.empty();
    const bool on_gpu = std::holds_alternative<backend::GpuThread>(stop.thread);
    const bool has_failed = stop.reason == debugger::StopReason::exception || debugger.run().is_core_dump();
    const bool is_fault = has_failed && (on_gpu ? debugger.fault().has_value() : debugger.api_error().has_value());
    if (!is_fault && !(may_hang && on_gpu)) co_return;
    try {
        const gpu::Diagnosis found = co_await gpu::diagnose(debugger, stop.thread);
        if (found.kind == gpu::Diagnosis::Kind::nothing) co_return;
        stop.explanation = found.text;
        if (found.kind == gpu::Diagnosis::Kind::barrier) co_return;
        if (found.kind == gpu::Diagnosis::Kind::fault) stop.thread = found.thread;
        stop.reason = debugger::StopReason::exception;
        stop.summary = found.name;
        diagnosis_ = found;
    } catch (const Error& error) {
        // The stop is shown as the debugger gave it, as it must be in an older recording.
        if (error.id() != ErrorId::not_recorded && is_fault)
            stop.explain(std::string("It could not be examined further: ") + error.what());
    }
}

Task<> Reporter::before_report(debugger::Stop& stop) {
    co_await diagnose(stop);
    const auto* const on_gpu = std::get_if<backend::GpuThread>(&stop.thread);
    const std::optional<backend::GpuThread> focus = on_gpu != nullptr ? std::optional(*on_gpu) : std::nullopt;
    co_await session_.listed_threads().refresh(focus);
    if (session_.takes_snapshots())
        co_await record_stop(session_.debugger(), stop, session_.journal(), session_.sources());
}

void Reporter::on_stopped(const debugger::Stop& stop) {
    session_.handles().clear();
    set_focus(std::get_if<backend::GpuThread>(&stop.thread));
    announce_listed_threads();
    last_stop_ = {std::string(to_string(stop.reason)), id_of(stop.thread), stop.summary, stop.explanation};
    if (const auto* const hit = stop.breakpoint ? session_.breakpoints().find(*stop.breakpoint) : nullptr)
        name_the_breakpoint(*hit, last_stop_);
    // As output too, since some clients never show a stop's text.
    if (!stop.explanation.empty()) warn(stop.explanation);
    session_.outbox().send(last_stop_);
}

void Reporter::on_running(bool asked) {
    session_.handles().clear();
    if (!asked) session_.outbox().send(protocol::ContinuedEvent{last_stop_.thread});
}

Task<> Reporter::before_exit() {
    session_.outbox().flush_program_output();
    if (!session_.is_walk()) co_await explain_unbound_breakpoints(session_);
}

void Reporter::on_exited(int code, const std::string& signal_name) {
    session_.outbox().flush_program_output();
    if (!signal_name.empty()) warn("The program was ended by " + signal_name + ".");
    drop_gpu_threads();
    end_session(code);
}

void Reporter::on_host_thread(mi::ThreadId thread, bool started) {
    announce_thread(id_of(thread), started);
}

void Reporter::on_program_output(std::string_view bytes) {
    session_.show_program_output(bytes);
}

void Reporter::on_message(std::string_view text) {
    session_.outbox().send_message(text);
}

void Reporter::on_debugger_lost(const std::string& reason) {
    session_.outbox().flush_program_output();
    warn(reason);
    drop_gpu_threads();
    end_session();
}

void Reporter::end_session(std::optional<int> exit_code) {
    // The program has been killed, or is out of our sight.
    if (!exit_code && !terminated_ && session_.client().ignores_terminated()) exit_code = -1;
    if (exit_code) session_.outbox().send(protocol::ExitedEvent{*exit_code});
    session_.handles().clear();
    if (!std::exchange(terminated_, true)) session_.outbox().send(protocol::TerminatedEvent{});
}

void Reporter::forget_run() {
    session_.handles().clear();
    terminated_ = false;
    if (!session_.has_debugger()) return;
    debugger::Debugger& debugger = session_.debugger();
    if (debugger.run().state() == debugger::RunState::stopped) on_running(false);
    drop_gpu_threads();
    for (const auto& [thread, name] : debugger.host_threads().names()) on_host_thread(thread, false);
    debugger.host_threads().hide();
}

}  // namespace gpudap::dap
