#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/debug.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {

/// GPU_DAP_VENDOR is "rocm" for the scenarios that are tagged so, and else unset.
bool is_rocm();

inline std::string by_vendor(const std::string& cuda, const std::string& rocm) {
    return is_rocm() ? rocm : cuda;
}

/// Says whether this is a run on a GPU, under one of the `record` scripts.
bool is_on_gpu();
/// Gives the file that a scenario is recorded in on an NVIDIA GPU, or else the tape that it is played from.
/// GPU_DAP_TAPES names the folder of both, in place of fixtures/tapes.
std::string tape_of(const std::string& scenario);

/// Gives the lines that logpoints in kernels have printed.
std::multiset<std::string> log_lines(const std::string& messages);

/// One scenario on a sample program. On an NVIDIA GPU it is recorded, and anywhere else the same steps and checks run
/// on its tape. For rocm it runs gpu-dap itself, on a GPU or on a constructed rocgdb, and makes an ordinary recording.
class GpuRun : public Debug {
public:
    GpuRun(std::string scenario, std::string sample, const Json& client = Json::object(),
           const Environment& environment = {});

    void launch(const std::vector<std::string>& arguments = {});
    /// The `program` is the sample, unless `config` names one. A tape launches what it recorded.
    void begin(const std::string& command, Json config);
    /// Gives the folder that the samples are in, or were in when the tape was made.
    const std::string& folder() const { return folder_; }
    /// Only a live run has processes and files to look at.
    static bool is_live() { return is_on_gpu() || is_rocm(); }

    int line(const std::string& name) const;
    /// Asks the kernel that the program is stopped in.
    int warp_size() { return request("gpu/kernels")["kernels"][0]["warpSize"]; }
    /// Replaces the sample's breakpoints.
    Json break_at(const std::vector<Json>& breakpoints);
    Json when(const std::string& name, const std::string& condition) const;
    /// Gives the innermost frame of the host's main thread that is in `main`.
    Frame main_frame();

    /// The running program must come to its end with no more stops and no kernel unwatched. On a GPU, it must have
    /// printed what the command prints by itself.
    void end_as_with_no_debugger(const std::vector<std::string>& command);
    /// The sample is a Python script that has exited. On a GPU, it must have printed what it prints by itself.
    void finish_with_scripts_own_output();

    /// Gives all that the adapter has told the user so far.
    std::string notices() const { return output("console") + output("stderr"); }
    /// Counts the debugger's halts on the GPU in the whole run, so it belongs after `finish`.
    int halts() const;
    /// Gives the path of the file that holds the run's MI.
    std::string recording() const;

private:
    std::string scenario_;
    std::string sample_;
    std::string folder_;
    std::optional<TemporaryFolder> stand_ins_;
};

}  // namespace gpudap::test
