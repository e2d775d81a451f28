#include "dap/event_writer.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "session/inspection/result_json.hpp"

namespace gpudap::dap {
namespace {

void name_the_breakpoint(const session::Stopped::Hit& hit, protocol::StoppedEvent& event) {
    event.hit_breakpoints.push_back(static_cast<std::int32_t>(hit.id));
    const auto& place = hit.spec.place;
    if (std::holds_alternative<debugger::FunctionName>(place)) event.reason = "function breakpoint";
    if (std::holds_alternative<debugger::CodeAddress>(place)) event.reason = "instruction breakpoint";
    if (hit.spec.is_on_data()) event.reason = "data breakpoint";
    if (const auto* const exception = std::get_if<debugger::CppException>(&place)) {
        event.reason = "exception";
        event.description =
            exception->event == mi::commands::ExceptionEvent::thrown ? "C++ exception thrown" : "C++ exception caught";
    }
}

}  // namespace

protocol::Source to_protocol(const session::SourceFile& file) {
    return {file.name, file.path, protocol::SourceReference{file.reference}, file.origin};
}

void EventWriter::write(const session::Event& event) {
    std::visit([this](const auto& each) { on(each); }, event);
}

protocol::Breakpoint EventWriter::describe(const debugger::BreakpointStatus& status) const {
    using State = debugger::BreakpointStatus::State;
    const bool pending = status.state == State::pending;
    protocol::Breakpoint breakpoint{
        .id = static_cast<std::int32_t>(status.id),
        .verified = status.state == State::bound || (pending && client_.drops_unverified_breakpoints()),
        .message = status.message};
    if (!breakpoint.verified) breakpoint.reason = pending ? "pending" : "failed";
    if (status.source) {
        breakpoint.source = to_protocol(sources_.describe_as_named(status.source->file));
        breakpoint.line = client_.to_client_line(status.source->line);
    }
    if (status.address) breakpoint.instruction_reference = fmt::format("{:#x}", *status.address);
    return breakpoint;
}

void EventWriter::on(const session::Stopped& stop) {
    handles_.clear();
    slow_step_.on_step_ended();
    have_gpu_threads_changed_ = false;
    last_stop_ = {std::string(to_string(stop.reason)), id_of(stop.thread), stop.summary, stop.explanation};
    if (stop.hit) name_the_breakpoint(*stop.hit, last_stop_);
    // Some clients never show a stop's text, so it goes out as output too.
    if (!stop.explanation.empty()) on(session::Warning{stop.explanation});
    outbox_.send(last_stop_);
}

void EventWriter::on(const session::Resumed& resumed) {
    handles_.clear();
    if (resumed.is_timed_step) slow_step_.on_step_begun();
    if (!resumed.was_requested) outbox_.send(protocol::ContinuedEvent{last_stop_.thread});
}

void EventWriter::on(const session::ThreadListed& change) {
    if (!client_.keeps_ended_threads()) outbox_.send(protocol::ThreadEvent{id_of(change.thread), change.is_listed});
}

void EventWriter::on(const session::GpuThreadsChanged& /*event*/) {
    handles_.drop_gpu_handles();
    have_gpu_threads_changed_ = true;
    if (client_.takes_invalidated()) {
        outbox_.send(protocol::InvalidatedEvent{{"threads", "stacks", "variables"}});
    } else {
        // This names the thread that is already stopped, because nvim-dap answers a stop of any other by continuing.
        outbox_.send(protocol::StoppedEvent{last_stop_.reason, last_stop_.thread, "GPU threads changed"});
    }
}

void EventWriter::on(const session::ValuesChanged& /*event*/) {
    if (client_.takes_invalidated()) outbox_.send(protocol::InvalidatedEvent{{"variables"}});
}

void EventWriter::on(const session::BreakpointChanged& change) {
    using Change = session::BreakpointChange;
    protocol::BreakpointChangedEvent event{describe(change.status)};
    if (change.change != Change::changed) event.reason = change.change == Change::added ? "new" : "removed";
    outbox_.send(std::move(event));
}

void EventWriter::write_finding(const gpu::Finding& finding) {
    for (const gpu::Finding::Line& line : finding.lines) {
        protocol::OutputEvent event{"stderr", line.text + "\n"};
        if (line.source) {
            event.source = to_protocol(sources_.describe_as_named(line.source->file));
            event.line = client_.to_client_line(line.source->line);
        }
        if (&line == finding.lines.data())
            event.data = std::make_shared<json::Json>(
                json::Json{{"finding", session::to_json(finding, sources_, client_.first_line())}});
        outbox_.send(std::move(event));
    }
}

void EventWriter::on(const session::SanitizerFinished& report) {
    for (const gpu::Finding& finding : report.findings) write_finding(finding);
    protocol::OutputEvent summary{"stderr", report.verdict + "\n"};
    summary.data = std::make_shared<json::Json>(
        json::Json{{"sanitizer", {{"tool", report.tool}, {"complete", report.checked_whole_run}}}});
    outbox_.send(std::move(summary));
}

void EventWriter::on(const session::TerminalWanted& terminal) {
    terminal_request_ = outbox_.send_request(
        encode(protocol::RunInTerminalRequest{terminal.is_external, "gpu-dap", terminal.directory, terminal.command}));
}

void EventWriter::on(const session::ProcessEnded& /*event*/) {
    handles_.clear();
    slow_step_.on_step_ended();
}

void EventWriter::on(const session::ChildKilled& child) {
    if (child.is_worth_telling()) on(session::Warning{child.text()});
}

void EventWriter::on(const session::SessionEnded& end) {
    // VS Code shows nothing for the `exited` event.
    if (end.exit_code) outbox_.send_message(fmt::format("The program exited with code {}.\n", *end.exit_code));
    slow_step_.on_step_ended();
    if (end.exit_code || client_.ignores_terminated()) outbox_.send(protocol::ExitedEvent{end.exit_code.value_or(-1)});
    outbox_.send(protocol::TerminatedEvent{});
}

void EventWriter::on(const session::Restarting& /*event*/) {
    handles_.clear();
    search_.end();
    slow_step_.on_step_ended();
}

}  // namespace gpudap::dap
