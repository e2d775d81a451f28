#include <array>

#include "backend/cuda/parts.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::backend {
namespace {

mi::Command set_api_failures(ApiErrors action) {
    return mi::commands::set(std::string("cuda api_failures ") +
                             std::array{"ignore", "hide", "stop"}.at(static_cast<std::size_t>(action)));
}

class CudaSetup final : public Setup {
public:
    std::vector<mi::Command> settings_for(const GpuOptions& options) override {
        std::vector<mi::Command> settings;
        if (options.break_on_launch) settings.push_back(mi::commands::set("cuda break_on_launch application"));
        if (options.api_errors != ApiErrors::warn) settings.push_back(set_api_failures(options.api_errors));
        return settings;
    }

    bool has_probes() const override { return true; }
    std::string why_helper_may_not_start() const override {
        return "the helper library has not started. It needs glibc 2.35, a driver for CUDA 12.4, and a program that is "
               "launched directly";
    }

    std::optional<mi::Command> on_api_error(ApiErrors action) override { return set_api_failures(action); }

    std::optional<mi::Command> flush_printf() const override { return mi::commands::set("cuda printf_flushing on"); }

    std::string_view buffered_printf_notice() const override {
        return "A kernel's printf output is buffered: it may show only once the kernel has run on. cuda-gdb "
               "13.2 and later flush it at each stop.\n";
    }

    // The ring has 1 MiB or more, and each call takes at least 256 bytes of it.
    std::optional<PrintfRing> printf_ring() const override {
        return PrintfRing{4096,
                          "To lose none, call cudaDeviceSetLimit(cudaLimitPrintfFifoSize, BYTES) before the first "
                          "launch, with 256 bytes for each short line."};
    }

    mi::Command open_core(const std::string& path, const std::string& host_path) const override {
        if (host_path.empty()) return mi::commands::select_target("cudacore", path);
        if ((path + host_path).find_first_of(" \t") != std::string::npos) {
            throw Error(ErrorId::launch_failed,
                        "cuda-gdb cannot open two core dumps whose paths hold spaces. Move or link them elsewhere.");
        }
        return mi::commands::select_target("core", host_path + " " + path);
    }

    std::optional<std::string_view> why_unopened(std::string_view said) const override {
        if (said.find("unknown ABI version") == std::string_view::npos) return std::nullopt;
        return "This cuda-gdb is too old for the GPU code in it. Point 'debuggerPath' at version 12.4 or later, and at "
               "best one as new as the driver that wrote the dump.";
    }
};

}  // namespace

std::unique_ptr<Setup> make_cuda_setup() {
    return std::make_unique<CudaSetup>();
}

}  // namespace gpudap::backend
