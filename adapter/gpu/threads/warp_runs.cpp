#include "gpu/threads/warp_runs.hpp"

#include <algorithm>

#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t most_blocks_per_address = 8;
/// Asking a witness takes about a millisecond. The second half of them is kept for warps that none stands for yet.
constexpr std::size_t most_witnesses = 512;

}  // namespace

WarpAt::WarpAt(const backend::GpuThread& thread, std::uint64_t at, const backend::Kernel& its_kernel)
    : kernel(its_kernel.id),
      block(flatten(thread.block, its_kernel.grid_dim)),
      warp(warp_of(thread.thread, its_kernel)),
      address(at) {}

std::vector<backend::ThreadRun> split_by_warp(const std::vector<backend::ThreadRun>& runs,
                                              const backend::Kernel& kernel) {
    const std::uint64_t block_size = volume(kernel.block_dim);
    std::vector<backend::ThreadRun> parts;
    for (const backend::ThreadRun& run : runs) {
        const std::uint64_t last_block = flatten(run.last.block, kernel.grid_dim);
        std::uint64_t first = flatten(run.first.thread, kernel.block_dim);
        for (std::uint64_t block = flatten(run.first.block, kernel.grid_dim); block <= last_block; ++block, first = 0) {
            const std::uint64_t end = block == last_block ? flatten(run.last.thread, kernel.block_dim) + 1 : block_size;
            while (first < end) {
                backend::ThreadRun& part = parts.emplace_back(run);
                part.count = std::min(end - first, kernel.warp_size - (first % kernel.warp_size));
                part.first.block = part.last.block = unflatten(block, kernel.grid_dim);
                part.first.thread = unflatten(first, kernel.block_dim);
                first += part.count;
                part.last.thread = unflatten(first - 1, kernel.block_dim);
            }
        }
    }
    return parts;
}

std::optional<backend::GpuThread> Witnesses::choose_for(const backend::ThreadRun& run, const backend::Kernel& kernel) {
    const WarpAt own(run.first, run.address, kernel);
    if (const auto known = chosen_.find(own); known != chosen_.end()) return known->second;
    AtAddress& here = addresses_[run.address];
    const auto alike = here.latest.find(own.warp);
    const bool has_room = chosen_.size() < most_witnesses / 2 &&
                          (here.blocks.contains(own.block) || here.blocks.size() < most_blocks_per_address);
    if (alike != here.latest.end() && !has_room) return alike->second;
    if (chosen_.size() >= most_witnesses) return std::nullopt;
    here.blocks.insert(own.block);
    return chosen_[own] = here.latest[own.warp] = run.first;
}

}  // namespace gpudap::gpu
