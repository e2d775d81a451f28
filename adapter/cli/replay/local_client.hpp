#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "dap/server.hpp"

namespace gpudap::cli {

/// Runs a DAP server inside this process, on a recording. A replay waits on nothing outside, so once the loop has run
/// dry, all has been said.
class LocalClient {
public:
    explicit LocalClient(session::Connector connector);
    LocalClient(const LocalClient&) = delete;
    LocalClient& operator=(const LocalClient&) = delete;
    /// Ends the session, as an editor that goes away does.
    ~LocalClient();

    void send(const std::string& request) { server_.receive(request); }
    void run_until_idle() { loop_.run(); }
    /// Sends a request, lets the adapter do all that follows from it, and gives the response.
    json::Json request(const std::string& command, json::Json arguments);
    /// Gives what has arrived since the last call, but for the responses that `request` gave.
    std::vector<json::Json> take_messages();

private:
    EventLoop loop_;
    std::vector<json::Json> messages_;
    dap::Server server_;
    int last_seq_ = 0;
};

}  // namespace gpudap::cli
