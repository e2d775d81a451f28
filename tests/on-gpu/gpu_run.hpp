#pragma once

#include <optional>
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

/// One scenario on a sample program. Under the `record` script it runs on the GPU and is recorded; anywhere else the
/// same steps and checks run against fixtures/recordings/SCENARIO.rec, or for rocm against a constructed rocgdb.
class GpuRun : public Debug {
public:
    GpuRun(std::string scenario, std::string sample, const Json& client = Json::object(),
           const Environment& environment = {});

    void launch(const std::vector<std::string>& arguments = {});
    /// `config` is used only on the GPU. Its `program` is the sample, unless it names one.
    void begin(const std::string& command, Json config);
    /// Where the samples are, or were.
    const std::string& folder() const { return folder_; }
    bool is_live() const { return live_; }

    int line(const std::string& name) const;
    /// Of the kernel that the program is stopped in.
    int warp_size() { return request("gpu/kernels")["kernels"][0]["warpSize"]; }
    /// Replaces the sample's breakpoints.
    Json break_at(const std::vector<Json>& breakpoints);
    Json when(const std::string& name, const std::string& condition) const;
    /// The innermost frame of the host's main thread that is in `main`.
    Frame main_frame();

    /// The adapter's messages, and how often the debugger halted, in the run on the GPU. Both are final after `finish`.
    std::string recorded_messages() const;
    int recorded_halts() const;
    std::string recording() const;

private:
    std::string scenario_;
    std::string sample_;
    std::string folder_;
    bool live_;
    std::optional<TemporaryFolder> stand_ins_;
};

}  // namespace gpudap::test
