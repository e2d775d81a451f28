// Threads at one address may still differ from warp to warp: in their callers, and in what their registers name.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "backend/gpu_types.hpp"

namespace gpudap::gpu {

/// This names the lanes of one warp that are at one address.
struct WarpAt {
    WarpAt(const backend::GpuThread& thread, std::uint64_t at, const backend::Kernel& its_kernel);

    std::int64_t kernel;
    std::uint64_t block;
    std::uint64_t warp;
    std::uint64_t address;

    auto operator<=>(const WarpAt&) const = default;
};

/// Each run of the result lies within one warp.
std::vector<backend::ThreadRun> split_by_warp(const std::vector<backend::ThreadRun>& runs,
                                              const backend::Kernel& kernel);

/// A full GPU has thousands of warps, which are too many to ask. A *witness* is a thread that is asked for itself and
/// for the same warp of later blocks.
class Witnesses {
public:
    /// The runs must come in the order of the grid. There is no witness once too many have been chosen.
    std::optional<backend::GpuThread> choose_for(const backend::ThreadRun& run, const backend::Kernel& kernel);

private:
    struct AtAddress {
        std::set<std::uint64_t> blocks;
        /// The key is the warp's number.
        std::map<std::uint64_t, backend::GpuThread> latest;
    };

    std::map<std::uint64_t, AtAddress> addresses_;
    std::map<WarpAt, backend::GpuThread> chosen_;
};

}  // namespace gpudap::gpu
