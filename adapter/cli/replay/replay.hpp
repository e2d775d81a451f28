#pragma once

#include <string>
#include <vector>

namespace gpudap::cli {

struct ReplayOptions {
    std::vector<std::string> files;
    bool strict = false;
    /// This names the expectation file, if there is one.
    std::string expect;
    bool update = false;
    bool json = false;
    std::string junit;
};

/// Carries out `gpu-dap replay`, and gives the exit code.
int replay(const ReplayOptions& options);

}  // namespace gpudap::cli
