#pragma once

#include <string>

namespace gpudap::cli {

struct DoctorOptions {
    std::string program;
    std::string debugger_path;
    bool json = false;
};

/// This runs `gpu-dap doctor`, and returns its exit code.
int doctor(const DoctorOptions& options);

}  // namespace gpudap::cli
