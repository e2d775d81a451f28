#include <map>
#include <utility>

#include "backend/built_ins.hpp"
#include "backend/cuda/parts.hpp"
#include "backend/labelled_text.hpp"
#include "mi/gpu.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// Reads one value from text such as " kernel 0, block (2,0,0), sm 124".
std::string_view announced(std::string_view text, std::string_view label) {
    return text_between(text, label, ", ");
}

class CudaThreads final : public Threads {
public:
    // cuda-gdb fills in a coordinate that is left out with the nearest match, so all are given.
    link::Request select(const GpuThread& thread) const override {
        mi::Command command("cuda-focus-switch");
        command.word("kernel").number(thread.kernel);
        command.word("block").word(mi::to_string(thread.block));
        command.word("thread").word(mi::to_string(thread.thread));
        return {command, link::Effect::select};
    }

    link::Request select_lane(const GpuThread& /*thread*/, std::size_t lane) const override {
        return {mi::Command("cuda-focus-switch").word("lane").number(static_cast<std::int64_t>(lane)),
                link::Effect::select};
    }

    std::optional<GpuPlace> read_place(const mi::Value& results) const override { return read_cuda_focus(results); }

    // Versions after 12.4 repeat the focus instead.
    bool was_already_selected(const mi::Value& results) const override {
        return results[""].text().starts_with("CUDA focus unchanged");
    }

    bool means_not_resident(std::string_view error) const override {
        return error.find("Invalid coordinates") != std::string_view::npos ||
               error.find("Request cannot be satisfied") != std::string_view::npos;
    }

    mi::Command for_thread(mi::Command command, const GpuThread& thread) const override {
        const auto kernel = with_wrong_grids_.find(thread.kernel);
        if (kernel == with_wrong_grids_.end() || !mentions_any(command.text(), {"gridDim"})) return command;
        return with_built_ins(std::move(command), thread, kernel->second);
    }

    void correct_grid(const Kernel& kernel) override { with_wrong_grids_[kernel.id] = kernel; }

    bool is_focus_command(std::string_view first_word) const override { return first_word == "cuda"; }

    // `-cuda-focus-query` would tell too, but up to 12.4 its answer is not valid MI.
    std::optional<GpuPlace> read_announced_place(std::string_view console) const override {
        const std::size_t start = console.rfind("[Switching focus to CUDA ");
        if (start == std::string_view::npos) return std::nullopt;
        const std::string_view announcement = console.substr(start, console.find(']', start) - start);
        const auto device = mi::to_number<int>(announced(announcement, " device "));
        const auto kernel = mi::to_number<std::int64_t>(announced(announcement, " kernel "));
        const std::optional<Dim3> block = mi::parse_dim3(announced(announcement, " block "));
        const std::optional<Dim3> thread = mi::parse_dim3(announced(announcement, " thread "));
        if (!device || !kernel || !block || !thread) return std::nullopt;
        return GpuPlace{{*device, *kernel, *block, *thread},
                        mi::to_number<int>(announced(announcement, " sm ")),
                        mi::to_number<int>(announced(announcement, " warp "))};
    }

private:
    std::map<std::int64_t, Kernel> with_wrong_grids_;
};

}  // namespace

std::optional<GpuPlace> read_cuda_focus(const mi::Value& results) {
    const std::optional<mi::GpuFocus> focus = mi::read_gpu_focus(results);
    if (!focus || !focus->device || !focus->kernel || !focus->block || !focus->thread) return std::nullopt;
    return GpuPlace{{*focus->device, *focus->kernel, *focus->block, *focus->thread},
                    focus->sm,
                    focus->warp,
                    false,
                    focus->cluster,
                    focus->cluster_dim};
}

std::unique_ptr<Threads> make_cuda_threads() {
    return std::make_unique<CudaThreads>();
}

}  // namespace gpudap::backend
