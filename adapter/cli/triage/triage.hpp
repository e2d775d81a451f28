#pragma once

#include <string>
#include <vector>

namespace gpudap::cli {

struct TriageOptions {
    /// This is the program and its arguments. Beside a core dump or a process, it only supplies the symbols.
    std::vector<std::string> command;
    std::vector<std::string> core_files;
    int process = 0;
    std::string replay;
    std::vector<std::string> merge;

    /// The timeout is in seconds, and zero means none.
    double timeout = 0;
    std::string sanitizer;
    std::string dumps;
    bool ignores_api_errors = false;
    bool stops_at_nans = false;
    bool blocks_launches = false;
    bool ignores_children = false;
    std::string debugger_path;
    std::string record;

    bool json = false;
    std::string junit;
    std::string reports = "gpu-dap-reports";
    double grace = 15;
};

/// This runs `gpu-dap triage`, and returns its exit code.
int triage(const TriageOptions& options);

}  // namespace gpudap::cli
