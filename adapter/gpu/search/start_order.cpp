#include "gpu/search/start_order.hpp"

namespace gpudap::gpu {

StartOrder StartOrder::of(debugger::Debugger& debugger, const backend::Kernel& kernel) {
    const Dim3 grid = kernel.grid_dim;
    const Dim3 cluster = debugger.selection().cluster_of(kernel.id).value_or(Dim3());
    const bool fits =
        volume(cluster) > 0 && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
    return {grid, fits ? cluster : Dim3{1, 1, 1}};
}

std::uint64_t StartOrder::turn_of(Dim3 block) const {
    const Dim3 cluster{block.x / cluster_.x, block.y / cluster_.y, block.z / cluster_.z};
    const Dim3 inside{block.x % cluster_.x, block.y % cluster_.y, block.z % cluster_.z};
    return (flatten(cluster, count_clusters()) * volume(cluster_)) + flatten(inside, cluster_);
}

Dim3 StartOrder::block_at(std::uint64_t turn) const {
    const Dim3 cluster = unflatten(turn / volume(cluster_), count_clusters());
    const Dim3 inside = unflatten(turn % volume(cluster_), cluster_);
    return {(cluster.x * cluster_.x) + inside.x, (cluster.y * cluster_.y) + inside.y,
            (cluster.z * cluster_.z) + inside.z};
}

IndexSet StartOrder::turns_of(const IndexSet& blocks) const {
    if (is_that_of_grid()) return blocks;
    IndexSet turns;
    for (const IndexSet::Range& range : blocks.ranges()) {
        for (std::uint64_t flat = range.first; flat <= range.last; ++flat) turns.add(turn_of(unflatten(flat, grid_)));
    }
    return turns;
}

}  // namespace gpudap::gpu
