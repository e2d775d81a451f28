#pragma once

#include <string>
#include <vector>

#include "cli/playback.hpp"
#include "cli/replay/answers.hpp"

namespace gpudap::cli {

/// A rerun is what the present adapter makes of a recorded run.
struct Rerun {
    Answers answers;
    std::vector<std::string> missing_commands;
};

/// Sends a recording's DAP requests through the adapter again.
Rerun send_requests_again(Playback& playback);

/// Describes each command that the adapter now sends and the recording lacks, and each answer that is not the recorded
/// one. A file that is not a recording is an Error.
std::vector<std::string> find_differences(const std::string& file);

}  // namespace gpudap::cli
