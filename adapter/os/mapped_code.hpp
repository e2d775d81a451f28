#pragma once

#include <string>
#include <vector>

namespace gpudap::os {

/// Lists the files whose code a process has mapped. The folder is its own in /proc.
std::vector<std::string> mapped_code(const std::string& process_folder);

}  // namespace gpudap::os
