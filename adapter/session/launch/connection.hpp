// Turns a launch configuration into a link: a real debugger, or a recording.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/event_loop.hpp"
#include "link/link.hpp"
#include "link/process_link.hpp"
#include "os/plain_run.hpp"
#include "recording/recording.hpp"
#include "recording/replay_link.hpp"
#include "session/launch/launch_config.hpp"
#include "session/launch/sanitizer_run.hpp"

namespace gpudap::session {

struct Connection {
    /// Only one of these two is set.
    std::unique_ptr<link::Link> link;
    std::unique_ptr<os::PlainRun> plain_run;
    /// The configuration with its defaults applied and its paths resolved. For a replay, that of the recorded run.
    LaunchConfig config;
    /// A sentence on which debugger this is.
    std::string description;
    /// `link`, if that is a real debugger.
    link::ProcessLink* process = nullptr;
    /// Set for any replay, and `replay` is `link` too when it is the user who walks through it. Then this is
    /// only its outline.
    std::shared_ptr<const recording::Recording> recording;
    const recording::ReplayLink* replay = nullptr;
    /// Read at each stop all that a recording holds of it.
    bool takes_snapshots = false;
    /// A search tells how far it has come, which is of no use where a replay takes no time.
    bool reports_progress = true;
    /// Set if `plain_run` is of a sanitizer.
    std::unique_ptr<SanitizerRun> sanitizer;
};

/// Each throws Error, naming the key to change.
using Connector = std::function<Connection(EventLoop&, const LaunchConfig&)>;

/// With what GPU_DAP_CONFIG adds. `process` is what to attach to if the configuration names nothing.
LaunchConfig apply_defaults(const LaunchConfig& given, std::optional<int> process);
backend::FoundDebugger choose_debugger(const LaunchConfig& config, backend::FileKind kind);

/// Applies the user's defaults.
Connector user_connector(std::optional<int> process = std::nullopt);
/// For a configuration with `replay`, and with no defaults.
Connection connect_replay(EventLoop& loop, const LaunchConfig& config);

}  // namespace gpudap::session
