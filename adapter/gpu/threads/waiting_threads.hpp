#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

using Threads = std::vector<backend::GpuThread>;

/// The lanes of one warp that stand at an address.
struct WaitingWarp {
    /// The one with the lowest lane.
    backend::GpuThread first;
    std::uint64_t number = 0;
    std::vector<std::size_t> lanes;
};

struct WaitingBlock {
    std::uint64_t flat = 0;
    /// In order, and at least one.
    std::vector<WaitingWarp> warps;
    /// Every thread of the block that has not exited is among them.
    bool is_whole = true;
};

backend::GpuThread thread_in(const WaitingWarp& warp, std::size_t lane, const backend::Kernel& kernel);
Threads threads_of(const WaitingBlock& block, const backend::Kernel& kernel);
std::size_t count_threads(const WaitingBlock& block);

/// Who stands where, at one halt of the program. It asks the debugger for nothing twice.
class WaitingThreads {
public:
    explicit WaitingThreads(debugger::Debugger& debugger) : debugger_(debugger) {}

    /// In order. Blocks that are not in `only` may be left out. Throws Error, `unsupported` if the debugger cannot
    /// tell.
    Task<std::vector<WaitingBlock>> at(backend::Kernel kernel, std::uint64_t address,
                                       std::optional<std::vector<backend::Dim3>> only = std::nullopt);
    /// Wherever they are.
    Task<const std::vector<backend::WarpLanes>*> warps_of(backend::Kernel kernel, std::optional<backend::Dim3> block);
    void forget() { listed_.clear(); }

private:
    debugger::Debugger& debugger_;
    /// By kernel and flat block; no block stands for all.
    std::map<std::pair<std::int64_t, std::optional<std::uint64_t>>, std::vector<backend::WarpLanes>> listed_;
};

}  // namespace gpudap::gpu
