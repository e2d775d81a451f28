#pragma once

#include "recording/recording.hpp"
#include "session/launch/launch_config.hpp"

namespace gpudap::session {

/// The arguments of a launch as a recording holds them: under our names, with defaults applied and paths resolved, and
/// without any value that could be a secret, such as those of the environment and of the pipe.
json::Json arguments_for_recording(const LaunchConfig& config);

/// Throws Error, which calls the recording `name`.
LaunchConfig recorded_config(const recording::Recording& recording, const std::string& name);

}  // namespace gpudap::session
