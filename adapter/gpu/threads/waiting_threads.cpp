#include "gpu/threads/waiting_threads.hpp"

#include <algorithm>
#include <set>

#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {

backend::GpuThread thread_in(const WaitingWarp& warp, std::size_t lane, const backend::Kernel& kernel) {
    backend::GpuThread thread = warp.first;
    thread.thread = unflatten((warp.number * kernel.warp_size) + lane, kernel.block_dim);
    return thread;
}

Threads threads_of(const WaitingBlock& block, const backend::Kernel& kernel) {
    Threads threads;
    for (const WaitingWarp& warp : block.warps) {
        for (const std::size_t lane : warp.lanes) threads.push_back(thread_in(warp, lane, kernel));
    }
    return threads;
}

std::size_t count_threads(const WaitingBlock& block) {
    std::size_t count = 0;
    for (const WaitingWarp& warp : block.warps) count += warp.lanes.size();
    return count;
}

Task<const std::vector<backend::WarpLanes>*> WaitingThreads::warps_of(backend::Kernel kernel,
                                                                      std::optional<Dim3> block) {
    const std::pair key(kernel.id, block ? std::optional(flatten(*block, kernel.grid_dim)) : std::nullopt);
    if (const auto found = listed_.find(key); found != listed_.end()) co_return &found->second;
    std::vector<backend::WarpLanes> warps;
    try {
        warps = co_await debugger_.warps(kernel, block);
    } catch (const Error& error) {
        if (error.id() != ErrorId::debugger_refused) throw;
        throw Error(ErrorId::unsupported, std::string("The debugger cannot list the GPU's warps: ") + error.what());
    }
    if (!warps.empty() && std::ranges::none_of(warps, [](const auto& warp) { return warp.address.has_value(); }))
        throw Error(ErrorId::unsupported, "The debugger does not say where the GPU's warps are.");
    co_return &(listed_[key] = std::move(warps));
}

Task<std::vector<WaitingBlock>> WaitingThreads::at(backend::Kernel kernel, std::uint64_t address,
                                                   std::optional<std::vector<Dim3>> only) {
    std::vector<std::optional<Dim3>> parts{std::nullopt};
    if (only && !listed_.contains({kernel.id, std::nullopt})) parts.assign(only->begin(), only->end());
    std::map<std::uint64_t, std::map<std::uint64_t, WaitingWarp>> here;
    std::set<std::uint64_t> partly_elsewhere;
    for (const std::optional<Dim3>& part : parts) {
        const std::vector<backend::WarpLanes>* const warps = co_await warps_of(kernel, part);
        for (const backend::WarpLanes& warp : *warps) {
            const std::uint64_t block = flatten(warp.block, kernel.grid_dim);
            const bool is_here = warp.address == address && !warp.active.empty();
            if (!is_here || !warp.divergent.empty()) partly_elsewhere.insert(block);
            if (!is_here) continue;
            WaitingWarp parked{{kernel.device, kernel.id, warp.block}, warp_of(warp.member, kernel), warp.active};
            parked.first = thread_in(parked, warp.active.front(), kernel);
            here[block][parked.number] = parked;
        }
    }
    std::vector<WaitingBlock> blocks;
    for (auto& [flat, warps] : here) {
        blocks.push_back({.flat = flat, .is_whole = !partly_elsewhere.contains(flat)});
        for (auto& [number, warp] : warps) blocks.back().warps.push_back(std::move(warp));
    }
    co_return blocks;
}

}  // namespace gpudap::gpu
