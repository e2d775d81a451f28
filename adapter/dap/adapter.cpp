#include "dap/adapter.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "base/error.hpp"

namespace gpudap::dap {

Adapter::Adapter(EventLoop& loop, Outbox::Sink sink, session::Connector connector)
    : session_(
          loop, [this](session::ProcessId process, const session::Event& event) { on_event(process, event); },
          std::move(connector)),
      outbox_(std::move(sink), recorder_),
      events_(loop, outbox_, client_, handles_, session_.sources()),
      shown_(loop, session_, events_),
      child_sessions_(loop, session_, outbox_, client_),
      activity_(loop, outbox_, [this] { abort_activity(); }) {}

debugger::AnyThread Adapter::thread(protocol::ThreadId id) {
    if (const std::optional<debugger::AnyThread> found = debuggee().threads().find(key_of(id))) return *found;
    throw Error(ErrorId::stale_handle,
                fmt::format("'threadId' {} is not a thread of this program. Ask for the threads again.",
                            static_cast<std::int32_t>(id)));
}

debugger::Context Adapter::context(std::optional<protocol::FrameId> frame) {
    // This comes first so that a running program is refused as such, and not for its stale frame.
    const debugger::Context current = debuggee().threads().current_context();
    return frame ? handles_.frames.at(*frame) : current;
}

protocol::Source Adapter::source(const std::string& debugger_path) {
    return to_protocol(session_.sources().describe(debugger_path));
}

void Adapter::initialize(const protocol::InitializeArguments& arguments) {
    if (std::exchange(initialized_, true)) throw Error(ErrorId::wrong_state, "'initialize' may be sent only once.");
    client_ = Client(arguments);
    session_.set_client_abilities({client_.has_terminal(), !client_.ignores_new_breakpoints()});
    outbox_.send(protocol::InitializedEvent{});
}

void Adapter::on_client_response(const protocol::ClientResponse& response) {
    if (response.request_seq == events_.terminal_request() && !response.success) session_.refuse_terminal();
    child_sessions_.on_response(response);
}

void Adapter::on_event(session::ProcessId process, const session::Event& event) {
    if (const auto* const child = std::get_if<session::ChildHeld>(&event)) child_sessions_.on_held(*child);
    shown_.route(process, event);
}

void Adapter::abort_activity() {
    if (session::is_launch(activity_.command()) || activity_.command() == "restart") {
        session_.terminate();
    } else {
        session_.cancel_commands();
    }
}

}  // namespace gpudap::dap
