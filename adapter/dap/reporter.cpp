#include "dap/reporter.hpp"

#include <utility>

#include "dap/recorded_stops.hpp"
#include "dap/session.hpp"

namespace gpudap::dap {

using State = debugger::BreakpointStatus::State;

protocol::Breakpoint Reporter::describe(const debugger::BreakpointStatus& status) const {
    const bool pending = status.state == State::pending;
    protocol::Breakpoint breakpoint{
        .id = static_cast<std::int32_t>(status.id),
        .verified = status.state == State::bound || (pending && session_.client().drops_unverified_breakpoints()),
        .message = status.message};
    if (!breakpoint.verified) breakpoint.reason = pending ? "pending" : "failed";
    if (status.source) {
        breakpoint.source = session_.sources().describe(status.source->file);
        breakpoint.line = session_.client().to_client_line(status.source->line);
    }
    return breakpoint;
}

void Reporter::on_breakpoint_changed(const debugger::BreakpointStatus& status) {
    session_.outbox().send(protocol::BreakpointChangedEvent{describe(status)});
    // A grey dot is easy to miss, and the program is about to run past it.
    if (status.state == State::failed)
        session_.outbox().send_message("A breakpoint failed: " + status.message + "\n", "stderr");
}

void Reporter::set_focus(const backend::GpuThread* thread) {
    gpu::Focus& focus = session_.focus();
    const bool listed = thread != nullptr;
    if (focus.thread().has_value() != listed) session_.outbox().send(protocol::ThreadEvent{gpu_focus_id, listed});
    focus.set(listed ? std::optional(*thread) : std::nullopt);
}

void Reporter::move_focus(const backend::GpuThread& thread) {
    if (session_.focus().thread() == thread) return;
    set_focus(&thread);
    session_.handles().drop_gpu_handles();
    if (session_.client().takes_invalidated()) {
        session_.outbox().send(protocol::InvalidatedEvent{{"threads", "stacks", "variables"}});
    } else {
        // On the thread that is already stopped: nvim-dap answers a stop of any other by continuing.
        session_.outbox().send(protocol::StoppedEvent{last_stop_.reason, last_stop_.thread, "GPU focus moved"});
    }
}

Task<> Reporter::before_report(debugger::Stop stop) {
    if (session_.takes_snapshots()) co_await record_stop(session_.debugger(), std::move(stop), session_.journal());
}

void Reporter::on_stopped(const debugger::Stop& stop) {
    session_.handles().clear();
    set_focus(std::get_if<backend::GpuThread>(&stop.thread));
    last_stop_ = {std::string(to_string(stop.reason)), id_of(stop.thread), stop.summary, stop.explanation};
    if (const auto* const hit = stop.breakpoint ? session_.breakpoints().find(*stop.breakpoint) : nullptr) {
        last_stop_.hit_breakpoints.push_back(static_cast<std::int32_t>(hit->status.id));
        if (std::holds_alternative<debugger::FunctionName>(hit->spec.place)) last_stop_.reason = "function breakpoint";
    }
    // As output too, since some clients never show a stop's text.
    if (!stop.explanation.empty()) session_.outbox().send_message(stop.explanation + "\n", "stderr");
    session_.outbox().send(last_stop_);
}

void Reporter::on_running(bool asked) {
    session_.handles().clear();
    if (!asked) session_.outbox().send(protocol::ContinuedEvent{last_stop_.thread});
}

void Reporter::on_exited(int code, const std::string& signal_name) {
    session_.outbox().flush_program_output();
    if (!signal_name.empty())
        session_.outbox().send_message("The program was ended by " + signal_name + ".\n", "stderr");
    set_focus(nullptr);
    session_.outbox().send(protocol::ExitedEvent{code});
    end_session();
}

void Reporter::on_host_thread(mi::ThreadId thread, bool started) {
    session_.outbox().send(protocol::ThreadEvent{id_of(thread), started});
}

void Reporter::on_program_output(std::string_view bytes) {
    session_.outbox().send_program_output(bytes);
}

void Reporter::on_message(std::string_view text) {
    session_.outbox().send_message(text);
}

void Reporter::on_debugger_lost(const std::string& reason) {
    session_.outbox().flush_program_output();
    session_.outbox().send_message(reason + "\n", "stderr");
    set_focus(nullptr);
    end_session();
}

void Reporter::end_session() {
    session_.handles().clear();
    if (!std::exchange(terminated_, true)) session_.outbox().send(protocol::TerminatedEvent{});
}

}  // namespace gpudap::dap
