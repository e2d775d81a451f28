#include <utility>

#include "backend/built_ins.hpp"
#include "backend/labelled_text.hpp"
#include "backend/rocm/parts.hpp"
#include "mi/amd.hpp"

namespace gpudap::backend {
namespace {

class RocmThreads final : public Threads {
public:
    explicit RocmThreads(std::shared_ptr<Waves> waves) : waves_(std::move(waves)) {}

    bool has_looked_up(const GpuThread& thread) const override {
        return waves_->knows_all() || waves_->lane_of(thread);
    }

    Task<> look_up_threads(link::Channel& channel) override { co_await waves_->look_up_all(channel); }

    // Each wave remembers its lane, so that is always given. There is no thread 0, so one that is not resident is
    // refused.
    link::Request select(const GpuThread& thread) const override {
        const Waves::WaveLane position = waves_->lane_of(thread).value_or(Waves::WaveLane{});
        // Only the console says whether the lane is masked.
        return {
            .command =
                mi::Command("thread-select").word("-l").number(position.lane).number(static_cast<int>(position.wave)),
            .effect = link::Effect::select,
            .captures_console = true};
    }

    std::optional<GpuPlace> read_place(const mi::Value& results) const override { return waves_->place_in(results); }

    bool says_masked(std::string_view console) const override {
        return mentions_any(console, {"Current lane is inactive"});
    }

    bool means_not_resident(std::string_view error) const override {
        return error.starts_with("Thread ID ") ||
               mentions_any(error, {"Invalid thread id", "does not exist on this thread"});
    }

    // Before ROCm 7.11, rocgdb does not know the built-ins, and since then only in HIP frames.
    mi::Command for_thread(mi::Command command, const GpuThread& thread) const override {
        const Kernel* const kernel = thread.kernel != unknown_dispatch ? waves_->kernel(thread.kernel) : nullptr;
        return kernel != nullptr ? with_built_ins(std::move(command), thread, *kernel) : command;
    }

    bool is_focus_command(std::string_view first_word) const override { return first_word == "lane"; }

    // The line reads "[Switching to thread 7, lane 5 (AMDGPU Lane 1:2:1:1/5 (0,0,0)[5,0,0])]"
    std::optional<GpuPlace> read_announced_place(std::string_view console) const override {
        const std::string_view announcement = text_between(console, "[Switching to thread ", "\n");
        const std::optional<mi::amd::TargetId> id = mi::amd::parse_target_id(text_between(announcement, " (", "\n"));
        if (!id || !id->agent || !id->dispatch || id->cluster || !id->workgroup || !id->work_item) return std::nullopt;
        return GpuPlace{.thread = {*id->agent, *id->dispatch, *id->workgroup, *id->work_item},
                        .is_masked = says_masked(console)};
    }

    bool thread_list_holds_warps() const override { return true; }
    bool is_warp(const mi::Thread& listed) const override {
        return mi::amd::parse_target_id(listed.target_id).has_value();
    }

    std::optional<mi::ThreadId> id_of(const GpuThread& thread) const override {
        const std::optional<Waves::WaveLane> position = waves_->lane_of(thread);
        return position ? std::optional(position->wave) : std::nullopt;
    }

private:
    std::shared_ptr<Waves> waves_;
};

}  // namespace

std::unique_ptr<Threads> make_rocm_threads(std::shared_ptr<Waves> waves) {
    return std::make_unique<RocmThreads>(std::move(waves));
}

}  // namespace gpudap::backend
