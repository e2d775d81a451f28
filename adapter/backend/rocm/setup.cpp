#include <utility>

#include "backend/rocm/parts.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {
namespace {

class RocmSetup final : public Setup {
public:
    explicit RocmSetup(bool catches_api_errors) : catches_api_errors_(catches_api_errors) {}

    std::vector<mi::Command> settings_for(const GpuOptions& options) override {
        // Only a host thread's start is printed, and no record tells it from a wave's.
        std::vector<mi::Command> settings{mi::commands::set("print thread-events on"),
                                          mi::commands::set("amdgpu precise-memory on")};
        if (const std::optional<mi::Command> command = on_api_error(options.api_errors)) settings.push_back(*command);
        return settings;
    }

    std::vector<std::string> notices_for(const GpuOptions& options) const override {
        std::vector<std::string> notices;
        if (options.break_on_launch)
            notices.emplace_back(
                "'breakOnLaunch' has no effect with this debugger. Set a function breakpoint on the kernel.\n");
        if (options.api_errors == ApiErrors::stop && !catches_api_errors_) notices.emplace_back(api_stop_notice());
        return notices;
    }

    // The catchpoint always halts the program, and the layers above go on if the user wants only a warning.
    std::optional<mi::Command> on_api_error(ApiErrors action) override {
        if (action == ApiErrors::hide || !catches_api_errors_ || std::exchange(has_catchpoint_, true))
            return std::nullopt;
        return mi::Command(hip_error_command);
    }

    std::string_view api_stop_notice() const override {
        return catches_api_errors_ ? ""
                                   : "This debugger cannot stop at a failed API call. rocgdb can since ROCm 10.1.\n";
    }

    mi::Command open_core(const std::string& path, const std::string& /*host_path*/) const override {
        throw Error(ErrorId::launch_failed,
                    "rocgdb cannot open " + path + ", which is a CUDA core dump. Use cuda-gdb.");
    }

private:
    bool catches_api_errors_;
    bool has_catchpoint_ = false;
};

}  // namespace

std::unique_ptr<Setup> make_rocm_setup(bool catches_api_errors) {
    return std::make_unique<RocmSetup>(catches_api_errors);
}

}  // namespace gpudap::backend
