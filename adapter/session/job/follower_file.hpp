#pragma once

#include <string>

namespace gpudap::session {

/// This gives a path from which a program can load the follower, or throws Error. The file is in the user's cache, so
/// that it is still there for a daemon that outlives the adapter. Where that cannot be written, it is in memory.
const std::string& follower_path();
/// The path of each such file holds this.
inline constexpr const char* follower_name = "gpu-dap-follower";

}  // namespace gpudap::session
