#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "dap/server.hpp"
#include "link/event_loop.hpp"

namespace gpudap::cli {

/// A DAP server inside this process, for replays. A replay waits on nothing outside, so when the event loop has run
/// dry, the server has said all that it will.
class LocalClient {
public:
    explicit LocalClient(dap::Connector connector);
    LocalClient(const LocalClient&) = delete;
    LocalClient& operator=(const LocalClient&) = delete;
    ~LocalClient();

    void send(const std::string& request) { server_.receive(request); }
    void run_until_idle() { loop_.run(); }
    /// Sends a request, runs until idle and gives its response.
    protocol::Json request(const std::string& command, protocol::Json arguments);

    /// What has arrived since the last call, but for the responses that `request` gave.
    std::vector<protocol::Json> take_messages();

private:
    link::EventLoop loop_;
    std::vector<protocol::Json> messages_;
    dap::Server server_;
    int last_seq_ = 0;
};

}  // namespace gpudap::cli
