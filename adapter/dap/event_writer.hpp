#pragma once

#include <cstdint>
#include <optional>

#include "dap/client.hpp"
#include "dap/handles.hpp"
#include "dap/outbox.hpp"
#include "dap/search_progress.hpp"
#include "dap/slow_step_notice.hpp"
#include "protocol/events.hpp"
#include "session/events.hpp"
#include "session/sources/sources.hpp"

namespace gpudap::dap {

protocol::Source to_protocol(const session::SourceFile& file);

/// The writer translates the session's events into DAP's, and drops the handles that each makes stale.
class EventWriter {
public:
    EventWriter(EventLoop& loop, Outbox& outbox, const Client& client, Handles& handles, session::Sources& sources)
        : outbox_(outbox),
          client_(client),
          handles_(handles),
          sources_(sources),
          search_(loop, outbox, client),
          slow_step_(loop, outbox) {}

    void write(const session::Event& event);

    protocol::Breakpoint describe(const debugger::BreakpointStatus& status) const;
    const protocol::StoppedEvent& last_stop() const { return last_stop_; }
    bool have_gpu_threads_changed_since_stop() const { return have_gpu_threads_changed_; }
    /// This is the `seq` of our latest request for a terminal.
    std::optional<std::int32_t> terminal_request() const { return terminal_request_; }

private:
    void on(const session::Notice& notice) { outbox_.send_message(notice.text); }
    void on(const session::Warning& warning) { outbox_.send_message(warning.text + "\n", "stderr"); }
    void on(const session::ProgramOutput& output) { outbox_.send_program_output(output.bytes); }
    void on(const session::ProgramOutputEnded& /*event*/) { outbox_.flush_program_output(); }
    void on(const session::Stopped& stop);
    void on(const session::Resumed& resumed);
    void on(const session::ThreadListed& change);
    void on(const session::GpuThreadsChanged& event);
    void on(const session::ValuesChanged& event);
    void on(const session::BreakpointChanged& change);
    void on(const session::SearchProgressed& event) { search_.show(event); }
    void on(const session::SearchEnded& /*event*/) { search_.end(); }
    void on(const session::SanitizerFinished& report);
    void on(const session::TerminalWanted& terminal);
    void on(const session::ProcessEnded& event);
    void on(const session::ChildHeld& child) {
        outbox_.send_message("Following " + child.process.name() + ", which uses a GPU.\n");
    }
    void on(const session::ChildKilled& child);
    void on(const session::ProcessUnwatched& process) { on(session::Warning{process.text()}); }
    void on(const session::SessionEnded& end);
    void on(const session::Restarting& event);
    void write_finding(const gpu::Finding& finding);

    Outbox& outbox_;
    const Client& client_;
    Handles& handles_;
    session::Sources& sources_;
    SearchProgress search_;
    SlowStepNotice slow_step_;
    protocol::StoppedEvent last_stop_{.thread = protocol::ThreadId{1}};
    bool have_gpu_threads_changed_ = false;
    std::optional<std::int32_t> terminal_request_;
};

}  // namespace gpudap::dap
