#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace gpudap::os {

/// An errand may outlive the adapter. It has no input or output, and nobody learns how it ends.
struct Errand {
    /// The first is the program's path.
    std::vector<std::string> arguments;
    std::map<std::string, std::string> extra_environment;
    /// It starts in the adapter's folder if this is empty.
    std::string directory;
    /// It is ended after so long.
    std::chrono::seconds lifetime{};
};

void start_detached(Errand errand);

}  // namespace gpudap::os
