#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace gpudap::os {

/// Starts a program that may outlive the adapter, by at most `lifetime`. It has no input or output, and nobody learns
/// how it ends. `arguments[0]` is its path.
void start_detached(std::vector<std::string> arguments, std::chrono::seconds lifetime);

}  // namespace gpudap::os
