// A child that uses a GPU is debugged as an attach, with the settings of its job.
#pragma once

#include "session/events.hpp"
#include "session/launch/launch_config.hpp"

namespace gpudap::session {

/// These are the keys of the attach. With them, another adapter claims the child from the adapter of `job`.
json::Json keys_for_child(const LaunchConfig& parent, const ChildHeld& child, const std::string& job);
/// This serves a debugger of this adapter's own.
LaunchConfig config_for_child(const LaunchConfig& parent, const ChildHeld& child, std::shared_ptr<Hold> hold);

}  // namespace gpudap::session
