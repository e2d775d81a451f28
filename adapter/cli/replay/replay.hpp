#pragma once

#include <string>
#include <vector>

namespace gpudap::cli {

struct ReplayOptions {
    std::vector<std::string> files;
    bool strict = false;
    /// The expectation file, if any.
    std::string expect;
    bool update = false;
    bool json = false;
    std::string junit;
};

/// `gpu-dap replay`. Returns the exit code.
int replay(const ReplayOptions& options);

}  // namespace gpudap::cli
