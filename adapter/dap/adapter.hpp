#pragma once

#include <map>
#include <optional>
#include <string>

#include "dap/activity.hpp"
#include "dap/child_sessions.hpp"
#include "dap/client.hpp"
#include "dap/event_writer.hpp"
#include "dap/handles.hpp"
#include "dap/message_recorder.hpp"
#include "dap/outbox.hpp"
#include "dap/shown_process.hpp"
#include "session/session.hpp"

namespace gpudap::dap {

/// The handlers work with an adapter, which holds a session and all that is needed to present it to one DAP client.
class Adapter {
public:
    Adapter(EventLoop& loop, Outbox::Sink sink, session::Connector connector);

    session::Session& session() { return session_; }
    const Client& client() const { return client_; }
    MessageRecorder& recorder() { return recorder_; }
    Outbox& outbox() { return outbox_; }
    Handles& handles() { return handles_; }
    Activity& activity() { return activity_; }
    /// A watch that acts may be carried out only once, so its answer is kept here.
    std::map<std::string, std::string>& spent_watches() { return spent_watches_; }

    session::ProcessId process() const { return shown_.id(); }
    session::Debuggee* find_debuggee() { return session_.find_debuggee(process()); }
    session::Debuggee& debuggee() { return session_.debuggee(process()); }

    /// This finds the thread that the client means, or throws Error.
    debugger::AnyThread thread(protocol::ThreadId id);
    /// With no frame, the context is the innermost frame of the current thread.
    debugger::Context context(std::optional<protocol::FrameId> frame = std::nullopt);
    protocol::Source source(const std::string& debugger_path);
    protocol::Breakpoint describe(const debugger::BreakpointStatus& status) const { return events_.describe(status); }
    const protocol::StoppedEvent& last_stop() const { return events_.last_stop(); }
    bool have_gpu_threads_changed_since_stop() const { return events_.have_gpu_threads_changed_since_stop(); }

    void initialize(const protocol::InitializeArguments& arguments);
    void on_client_response(const protocol::ClientResponse& response);

private:
    void on_event(session::ProcessId process, const session::Event& event);
    void abort_activity();

    session::Session session_;
    Client client_;
    MessageRecorder recorder_{session_};
    Outbox outbox_;
    Handles handles_;
    EventWriter events_;
    ShownProcess shown_;
    ChildSessions child_sessions_;
    Activity activity_;
    std::map<std::string, std::string> spent_watches_;
    bool initialized_ = false;
};

}  // namespace gpudap::dap
