#pragma once

#include <cstdint>
#include <map>

#include "base/task_scope.hpp"
#include "dap/client.hpp"
#include "dap/outbox.hpp"
#include "session/session.hpp"

namespace gpudap::dap {

/// This asks the client for a session for each child that uses a GPU. If the client has no child sessions, refuses, or
/// stays silent, the child joins this one.
class ChildSessions {
public:
    ChildSessions(EventLoop& loop, session::Session& session, Outbox& outbox, const Client& client)
        : loop_(loop), session_(session), outbox_(outbox), client_(client) {}

    void on_held(const session::ChildHeld& child) { tasks_.start(offer(child)); }
    void on_response(const protocol::ClientResponse& response);

private:
    struct Offer {
        explicit Offer(EventLoop& loop) : deadline(loop) {}
        Timer deadline;
        Gate is_over;
    };

    Task<> offer(session::ChildHeld child);

    EventLoop& loop_;
    session::Session& session_;
    Outbox& outbox_;
    const Client& client_;
    /// The keys are the `seq` of our requests.
    std::map<std::int32_t, Offer> offers_;
    TaskScope tasks_;
};

}  // namespace gpudap::dap
