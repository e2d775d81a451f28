#pragma once

#include "recording/recording.hpp"
#include "session/launch/launch_config.hpp"

namespace gpudap::session {

/// A recording holds a launch's arguments under our names, with defaults applied and paths resolved. Any value that
/// could be a secret is left out, such as those of the environment and of the pipe.
json::Json arguments_for_recording(const LaunchConfig& config);

/// A failure throws an Error that calls the recording `name`.
LaunchConfig recorded_config(const recording::Recording& recording, const std::string& name);

}  // namespace gpudap::session
