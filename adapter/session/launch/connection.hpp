// Turns a launch configuration into a link: a real debugger, or a recording.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/event_loop.hpp"
#include "base/files.hpp"
#include "link/link.hpp"
#include "link/process_link.hpp"
#include "os/plain_run.hpp"
#include "recording/recording.hpp"
#include "recording/replay_link.hpp"
#include "session/job/child_watcher.hpp"
#include "session/launch/launch_config.hpp"
#include "session/launch/sanitizer_run.hpp"

namespace gpudap::session {

struct Connection {
    /// Only one of these two is set.
    std::unique_ptr<link::Link> link;
    std::unique_ptr<os::PlainRun> plain_run;
    /// The configuration has its defaults applied and its paths resolved. A replay has that of the recorded run.
    LaunchConfig config;
    /// This sentence tells the user which debugger is in use.
    std::string description;
    /// This is the end of `link`, if that leads to a real debugger.
    link::ProcessLink* process = nullptr;
    /// Every replay has a recording. When a user walks through it, the recording is only an outline, and `replay`
    /// points to `link`.
    std::shared_ptr<const recording::Recording> recording;
    const recording::ReplayLink* replay = nullptr;
    /// A snapshot reads at each stop all that a recording holds of it.
    bool takes_snapshots = false;
    /// A search tells how far it has come, and a step that it is slow. That is of no use where a replay takes no time.
    bool reports_progress = true;
    /// There is a sanitizer if `plain_run` runs one.
    std::unique_ptr<SanitizerRun> sanitizer;
    std::unique_ptr<PrivateFolder> unpacked_dumps;
    /// This is null unless the program's children are followed.
    std::unique_ptr<ChildWatcher> children;
    /// A run that is to leave dumps has this, and no debugger's link to serve its exit fences.
    std::shared_ptr<void> fence_service;
};

/// A connector's Error names the key to change.
using Connector = std::function<Connection(EventLoop&, const LaunchConfig&)>;

/// Adds the defaults in GPU_DAP_CONFIG. `process` is what to attach to if the configuration names nothing.
LaunchConfig apply_defaults(const LaunchConfig& given, std::optional<int> process);
backend::FoundDebugger choose_debugger(const LaunchConfig& config, backend::FileKind kind);

/// This connector applies the user's defaults.
Connector user_connector(std::optional<int> process = std::nullopt);
/// Opens the recording that `replay` names, and applies no defaults.
Connection connect_replay(EventLoop& loop, const LaunchConfig& config);

}  // namespace gpudap::session
