#pragma once

#include <string>
#include <vector>

namespace gpudap::cli {

struct TriageOptions {
    /// The program and its arguments. Beside a core dump or a process, it only gives the symbols.
    std::vector<std::string> command;
    std::vector<std::string> core_files;
    int process = 0;
    std::string replay;
    std::vector<std::string> merge;

    /// In seconds. Zero is none.
    double timeout = 0;
    std::string sanitizer;
    bool ignores_api_errors = false;
    std::string debugger_path;
    std::string record;

    bool json = false;
    std::string junit;
    std::string reports = "gpu-dap-reports";
    double grace = 15;
};

/// `gpu-dap triage`. Returns the exit code.
int triage(const TriageOptions& options);

}  // namespace gpudap::cli
