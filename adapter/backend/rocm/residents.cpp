#include "backend/rocm/residents.hpp"

#include <map>
#include <set>
#include <utility>

#include "backend/shapes.hpp"

namespace gpudap::backend {

Task<std::vector<LaneSighting>> sight_lanes(link::Channel& channel, Waves& waves, Kernel kernel,
                                            std::optional<Dim3> block) {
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

    std::vector<LaneSighting> sightings;
    std::size_t index = 0;
    for (const auto& [place, id] : in_order) {
        const std::vector<mi::amd::Lane> lanes =
            block ? mi::amd::read_lanes(masks[index++].require()) : std::vector<mi::amd::Lane>();
        for (std::uint32_t lane = 0; lane < kernel.warp_size; ++lane) {
            const std::optional<GpuThread> thread = waves.thread_at({id, lane});
            const bool is_active = lane >= lanes.size() || lanes[lane].state == mi::amd::Lane::State::active;
            if (thread) sightings.push_back({*thread, is_active, &waves.known().at(id).frame});
        }
    }
    co_return sightings;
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

std::vector<ThreadRun> runs_of(const std::vector<LaneSighting>& lanes, const Kernel& kernel) {
    const auto place_of = [&kernel](const GpuThread& thread) {
        return (flatten(thread.block, kernel.grid_dim) * volume(kernel.block_dim)) +
               flatten(thread.thread, kernel.block_dim);
    };
    std::vector<ThreadRun> runs;
    for (const LaneSighting& lane : lanes) {
        if (!lane.is_active) continue;
        const std::uint64_t address = lane.frame->address.value_or(0);
        if (runs.empty() || runs.back().address != address || place_of(runs.back().last) + 1 != place_of(lane.thread))
            runs.push_back({lane.thread, lane.thread, address, 0, lane.frame->source});
        runs.back().last = lane.thread;
        ++runs.back().count;
    }
    return runs;
}

// By our numbering, which differs from the hardware's in a block that the grid's edge cuts short.
std::vector<WarpLanes> warps_of(const std::vector<LaneSighting>& lanes, const Kernel& kernel) {
    std::vector<WarpLanes> warps;
    for (const LaneSighting& lane : lanes) {
        const std::uint64_t flat = flatten(lane.thread.thread, kernel.block_dim);
        if (warps.empty() || warps.back().block != lane.thread.block ||
            flatten(warps.back().member, kernel.block_dim) / kernel.warp_size != flat / kernel.warp_size)
            warps.push_back({.member = lane.thread.thread, .block = lane.thread.block, .address = lane.frame->address});
        (lane.is_active ? warps.back().active : warps.back().divergent).push_back(flat % kernel.warp_size);
    }
    return warps;
}

}  // namespace gpudap::backend
