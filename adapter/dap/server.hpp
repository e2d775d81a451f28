#pragma once

#include <deque>
#include <string_view>

#include "base/task_scope.hpp"
#include "dap/adapter.hpp"
#include "dap/routes.hpp"
#include "protocol/message.hpp"
#include "session/launch/connection.hpp"

namespace gpudap::dap {

/// The server gives every request exactly one response, and knows nothing of the transport. Requests are handled one at
/// a time and answered in order, since some clients match responses by name. Only those that cut others short go ahead.
class Server {
public:
    /// `on_finished` runs once, when the client has disconnected or gone and the debugger has ended.
    Server(EventLoop& loop, Outbox::Sink sink, Callback on_finished, session::Connector connector);

    /// `body` is one message, unframed.
    void receive(std::string_view body);
    /// Requests that have already come are still answered, for a short while.
    void end_of_input();
    void hold_program_output(bool held) { adapter_.session().hold_program_output(held); }

private:
    struct Job {
        protocol::Request request;
        const Route* route = nullptr;
        bool cancelled = false;
        std::size_t size = 0;
    };

    bool goes_ahead(const Job& job);
    Task<> work_through_queue();
    void cancel_if_queued(const Job& job);
    Task<> handle(Job job, bool in_turn);
    Task<json::Json> run(Job job);
    Task<> finish();

    Adapter adapter_;
    Callback on_finished_;
    Timer grace_period_;
    /// The front job is being handled.
    std::deque<Job> queue_;
    std::size_t bytes_waiting_ = 0;
    Gate idle_;
    bool input_ended_ = false;
    bool finishing_ = false;
    TaskScope tasks_;
};

}  // namespace gpudap::dap
