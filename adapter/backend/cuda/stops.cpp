#include <algorithm>
#include <array>

#include "backend/cuda/failures.hpp"
#include "backend/cuda/parts.hpp"
#include "base/words.hpp"

namespace gpudap::backend {
namespace {

class CudaStops final : public Stops {
public:
    HitReporting hit_reporting() const override { return HitReporting::whole_gpu; }
    bool prefers_selected_thread() const override { return true; }
    bool steps_to_host_after_kernel() const override { return true; }

    std::optional<GpuPlace> read_place(const mi::Value& results) const override { return read_cuda_focus(results); }

    std::optional<Fault> read_fault(const mi::Value& results, std::string_view console) const override {
        const std::optional<GpuPlace> place = read_place(results);
        return place ? read_cuda_fault(results, console, place->thread) : std::nullopt;
    }

    std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view console) const override {
        return read_cuda_api_error(results, console);
    }

    std::string caveat(const mi::Stop& stop, bool live) const override {
        if (stop.signal_meaning == "Warp Assert") {
            return live ? "If you continue, the program is told that the kernel succeeded." : "";
        }
        if (!stop.gpu_exception) return {};
        return "The GPU stops some instructions after a fault, so the stack may show a later line. The thread shown is "
               "in the faulting warp, but may not be the one at fault.";
    }

    std::string_view meaning_of(const Fault& fault) const override { return meaning_of_cuda_fault(fault.name); }

    std::string_view outcome_of_continuing(const Fault& fault) const override {
        return fault.kind == Fault::Kind::failed_assert ? "the program is told that the kernel succeeded."
                                                        : "the program is killed.";
    }
};

class CudaMessages final : public Messages {
public:
    bool is_commentary(std::string_view line) const override {
        // The runtime itself asks for the device before it has made a context, and the driver logs that as an error.
        constexpr std::array<std::string_view, 8> openings{
            "CUDA thread hit ",
            "[Current focus",
            "Opening GPU ",
            "Cuda API error detected: ",
            "Cuda Runtime API error detected: ",
            "warning: Warp(s) other than the current warp ",
            "warning: Cuda Driver error detected: No CUDA context is current ",
            "warning: Cuda Driver error detected: Returning 201 (CUDA_ERROR_INVALID_CONTEXT) from cuCtxGetDevice"};
        return std::ranges::any_of(openings, [line](std::string_view opening) { return line.starts_with(opening); });
    }

    bool is_drivers_log(std::string_view line) const override {
        return line.starts_with("warning: Cuda Driver error detected: ");
    }

    bool means_gpu_is_out_of_reach(std::string_view warning) const override {
        constexpr std::array<std::string_view, 5> signs{
            "Incompatible CUDA driver", "The CUDA driver is not compatible", "CUDA driver initialization failed",
            "CUDA driver failed initialization", "CUDBG_ERROR_INCOMPATIBLE"};
        if (is_one_of(cuda_result_in(warning), {"cudaErrorInsufficientDriver", "cudaErrorNoDevice"})) return true;
        return std::ranges::any_of(
            signs, [warning](std::string_view sign) { return warning.find(sign) != std::string_view::npos; });
    }

    std::string_view advice_on_missed_fault(std::string_view warning) const override {
        if (cuda_result_in(warning) != "cudaErrorIllegalAddress") return {};
        return "A kernel used an illegal address, and cuda-gdb missed it. That happens when other warps reach a "
               "breakpoint at the same moment. To stop at the fault, run again with no breakpoint in a kernel.\n";
    }
};

}  // namespace

std::unique_ptr<Stops> make_cuda_stops() {
    return std::make_unique<CudaStops>();
}

std::unique_ptr<Messages> make_cuda_messages() {
    return std::make_unique<CudaMessages>();
}

}  // namespace gpudap::backend
