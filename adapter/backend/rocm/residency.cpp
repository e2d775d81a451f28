#include <map>
#include <set>
#include <utility>

#include "backend/rocm/parts.hpp"
#include "backend/shapes.hpp"

namespace gpudap::backend {
namespace {

struct ListedLane {
    GpuThread thread;
    bool is_active = true;
    /// A lane has no frame but its wave's.
    const mi::Frame* frame = nullptr;
};

/// Lists the lanes in the order of the grid. Masks are read only if a block is given; otherwise every lane counts as
/// active.
Task<std::vector<ListedLane>> lanes_of(link::Channel& channel, Waves& waves, Kernel kernel, std::optional<Dim3> block) {
    co_await waves.look_up_all(channel);
    std::map<std::pair<std::uint64_t, std::uint32_t>, mi::ThreadId> in_order;
    for (const auto& [id, wave] : waves.known()) {
        if (wave.kernel == kernel.id && wave.block == block.value_or(wave.block))
            in_order[{flatten(wave.block, kernel.grid_dim), wave.number}] = id;
    }
    std::vector<link::Request> questions;
    for (const auto& [place, id] : in_order) {
        if (block) questions.push_back({list_lanes_of(id), link::Effect::control});
    }
    const std::vector<link::Reply> masks = co_await channel.send(std::move(questions));

    std::vector<ListedLane> listed;
    std::size_t index = 0;
    for (const auto& [place, id] : in_order) {
        const std::vector<mi::amd::Lane> lanes =
            block ? mi::amd::read_lanes(masks[index++].require()) : std::vector<mi::amd::Lane>();
        for (std::uint32_t lane = 0; lane < kernel.warp_size; ++lane) {
            const std::optional<GpuThread> thread = waves.thread_at({id, lane});
            const bool is_active = lane >= lanes.size() || lanes[lane].state == mi::amd::Lane::State::active;
            if (thread) listed.push_back({*thread, is_active, &waves.known().at(id).frame});
        }
    }
    co_return listed;
}

std::vector<BlockRange> block_ranges_of(const Waves& waves, const Kernel& kernel) {
    std::set<std::uint64_t> blocks;
    for (const auto& [id, wave] : waves.known()) {
        if (wave.kernel == kernel.id) blocks.insert(flatten(wave.block, kernel.grid_dim));
    }
    std::vector<BlockRange> ranges;
    for (const std::uint64_t flat : blocks) {
        const Dim3 block = unflatten(flat, kernel.grid_dim);
        if (ranges.empty() || !blocks.contains(flat - 1)) ranges.push_back({block});
        ranges.back().last = block;
    }
    return ranges;
}

/// A masked lane is in no run, as the debugger does not say where it waits.
std::vector<ThreadRun> runs_of(const std::vector<ListedLane>& lanes, const Kernel& kernel) {
    const auto place_of = [&kernel](const GpuThread& thread) {
        return (flatten(thread.block, kernel.grid_dim) * volume(kernel.block_dim)) +
               flatten(thread.thread, kernel.block_dim);
    };
    std::vector<ThreadRun> runs;
    for (const ListedLane& lane : lanes) {
        if (!lane.is_active) continue;
        const std::uint64_t address = lane.frame->address.value_or(0);
        if (runs.empty() || runs.back().address != address || place_of(runs.back().last) + 1 != place_of(lane.thread))
            runs.push_back({lane.thread, lane.thread, address, 0, lane.frame->source});
        runs.back().last = lane.thread;
        ++runs.back().count;
    }
    return runs;
}

/// The warps follow our numbering, which differs from the hardware's in a block that the grid's edge cuts short.
std::vector<WarpLanes> warps_of(const std::vector<ListedLane>& lanes, const Kernel& kernel) {
    std::vector<WarpLanes> warps;
    for (const ListedLane& lane : lanes) {
        const std::uint64_t flat = flatten(lane.thread.thread, kernel.block_dim);
        if (warps.empty() || warps.back().block != lane.thread.block ||
            flatten(warps.back().member, kernel.block_dim) / kernel.warp_size != flat / kernel.warp_size)
            warps.push_back({.member = lane.thread.thread, .block = lane.thread.block, .address = lane.frame->address});
        (lane.is_active ? warps.back().active : warps.back().divergent).push_back(flat % kernel.warp_size);
    }
    return warps;
}

class RocmResidency final : public Residency {
public:
    explicit RocmResidency(std::shared_ptr<Waves> waves) : waves_(std::move(waves)) {}

    Task<std::vector<Kernel>> kernels(link::Channel& channel) override { return waves_->kernels(channel); }

    Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) override {
        co_await waves_->look_up_all(channel);
        co_return block_ranges_of(*waves_, kernel);
    }

    Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                             std::optional<Dim3> block) override {
        const std::vector<ListedLane> lanes = co_await lanes_of(channel, *waves_, kernel, block);
        co_return runs_of(lanes, kernel);
    }

    Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel, std::optional<Dim3> block) override {
        const std::vector<ListedLane> lanes = co_await lanes_of(channel, *waves_, kernel, block);
        co_return warps_of(lanes, kernel);
    }

private:
    std::shared_ptr<Waves> waves_;
};

}  // namespace

std::unique_ptr<Residency> make_rocm_residency(std::shared_ptr<Waves> waves) {
    return std::make_unique<RocmResidency>(std::move(waves));
}

}  // namespace gpudap::backend
