#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <vector>

#include "dap/event_writer.hpp"
#include "session/session.hpp"

namespace gpudap::dap {

/// A DAP session shows one process at a time. That is the first to stop, and the stops of others wait until the user
/// continues it.
class ShownProcess {
public:
    ShownProcess(EventLoop& loop, session::Session& session, EventWriter& writer)
        : session_(session), writer_(writer), next_turn_(loop) {}

    /// After a restart, the first process has a higher number than any that was shown before.
    session::ProcessId id() const { return std::max(shown_, session_.first_process()); }
    /// This passes on what the client is to see of the event.
    void route(session::ProcessId process, const session::Event& event);

private:
    struct WaitingStop {
        session::ProcessId process{};
        bool is_told = false;
    };

    void note(session::ProcessId process, const session::Event& event);
    void choose();
    void show(session::ProcessId process);

    session::Session& session_;
    EventWriter& writer_;
    Timer next_turn_;
    session::ProcessId shown_ = session::whole_session;
    std::deque<WaitingStop> waiting_;
    std::map<session::ProcessId, std::vector<session::ThreadKey>> threads_;
};

}  // namespace gpudap::dap
