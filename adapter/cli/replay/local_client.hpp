#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "dap/server.hpp"

namespace gpudap::cli {

/// A DAP server inside this process.
class LocalClient {
public:
    explicit LocalClient(session::Connector connector);
    LocalClient(const LocalClient&) = delete;
    LocalClient& operator=(const LocalClient&) = delete;
    /// Ends the debugger, as an editor that goes away does.
    ~LocalClient();

    EventLoop& loop() { return loop_; }
    void send(const std::string& request) { server_.receive(request); }
    /// Gives its `seq`.
    int send(const std::string& command, json::Json arguments);
    std::optional<json::Json> take_response(int seq);
    /// What has arrived since the last call, but for the responses that have been taken.
    std::vector<json::Json> take_messages();

    /// Runs until a message comes, or `wake` is called. False if nothing is left to wait for.
    bool wait();
    void wake();

    /// These two are for a replay, which waits on nothing outside: once the loop has run dry, all has been said.
    void run_until_idle();
    json::Json request(const std::string& command, json::Json arguments);

private:
    EventLoop loop_;
    std::vector<json::Json> messages_;
    bool is_woken_ = false;
    bool is_finished_ = false;
    dap::Server server_;
    int last_seq_ = 0;
};

}  // namespace gpudap::cli
