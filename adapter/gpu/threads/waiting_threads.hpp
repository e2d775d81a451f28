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
    /// This is the thread with the lowest lane.
    backend::GpuThread first;
    std::uint64_t number = 0;
    std::vector<std::size_t> lanes;
};

struct WaitingBlock {
    std::uint64_t flat = 0;
    /// The warps are in order, and there is at least one.
    std::vector<WaitingWarp> warps;
    /// A block is whole if every thread of it that has not exited is in these warps.
    bool is_whole = true;
};

backend::GpuThread thread_in(const WaitingWarp& warp, std::size_t lane, const backend::Kernel& kernel);
Threads threads_of(const WaitingBlock& block, const backend::Kernel& kernel);
std::size_t count_threads(const WaitingBlock& block);

/// Tells which threads stand where at one halt of the program, and asks the debugger for nothing twice.
class WaitingThreads {
public:
    explicit WaitingThreads(debugger::Debugger& debugger) : debugger_(debugger) {}

    /// The blocks come in order, and those that are not in `only` may be left out. Throws Error with `unsupported` if
    /// the debugger cannot tell.
    Task<std::vector<WaitingBlock>> at(backend::Kernel kernel, std::uint64_t address,
                                       std::optional<std::vector<backend::Dim3>> only = std::nullopt);
    /// Lists the warps at every address.
    Task<const std::vector<backend::WarpLanes>*> warps_of(backend::Kernel kernel, std::optional<backend::Dim3> block);
    void forget() { listed_.clear(); }

private:
    debugger::Debugger& debugger_;
    /// The key is a kernel and a flat block, or no block for the list of all.
    std::map<std::pair<std::int64_t, std::optional<std::uint64_t>>, std::vector<backend::WarpLanes>> listed_;
};

}  // namespace gpudap::gpu
