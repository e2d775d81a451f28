#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::os {

struct Captured {
    /// The program's stdout comes first, and then its stderr.
    std::string text;
    /// A failure reads like "exited with code 1". The text is empty if the program exited with 0.
    std::string failure;
};

/// Runs a short-lived program to its end, and kills one that takes longer. The call blocks, so the server must not make
/// it.
Captured run_captured(const std::vector<std::string>& arguments, std::string_view input = {},
                      std::chrono::seconds patience = std::chrono::seconds(30));

}  // namespace gpudap::os
