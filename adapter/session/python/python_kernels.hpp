#pragma once

#include "session/launch/launch_config.hpp"

namespace gpudap::session {

/// This has each Python that the launch starts run the sitecustomize.py beside this file.
void prepare_python_kernels(LaunchConfig& config);

}  // namespace gpudap::session
