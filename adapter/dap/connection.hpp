// Turns a launch configuration into a link: a real debugger, or a recording.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "dap/launch_config.hpp"
#include "link/event_loop.hpp"
#include "link/link.hpp"
#include "link/recording.hpp"
#include "link/replay_link.hpp"

namespace gpudap::dap {

struct Connection {
    std::unique_ptr<link::Link> link;
    /// The configuration with its paths resolved. For a replay, that of the recorded run.
    LaunchConfig config;
    /// A sentence on which debugger this is.
    std::string description;
    /// Both are set when the user walks through a recording, and `replay` is then `link`.
    std::shared_ptr<const link::Recording> recording;
    const link::ReplayLink* replay = nullptr;
    /// Read at each stop all that a recording holds of it.
    bool takes_snapshots = false;
};

using Connector = std::function<Connection(link::EventLoop&, LaunchConfig)>;

/// Throws Error, naming the key to change.
Connection connect(link::EventLoop& loop, LaunchConfig config);

}  // namespace gpudap::dap
