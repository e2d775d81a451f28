#pragma once

#include <string>
#include <vector>

namespace gpudap::cli {

/// Sends a recording's DAP requests through the adapter again. Describes each command that the recording lacks, and
/// each response or event that is not the recorded one. Throws Error if the file is not a recording.
std::vector<std::string> find_differences(const std::string& file);

}  // namespace gpudap::cli
