#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::os {

struct Captured {
    /// Its stdout and then its stderr.
    std::string text;
    /// Empty if it exited with 0. Else as in "exited with code 1".
    std::string failure;
};

/// Runs a short-lived program to its end, and kills one that takes longer. It blocks, so it is not for the server.
Captured run_captured(const std::vector<std::string>& arguments, std::string_view input = {},
                      std::chrono::seconds patience = std::chrono::seconds(30));

}  // namespace gpudap::os
