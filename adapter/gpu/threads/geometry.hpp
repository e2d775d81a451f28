// These functions say where a thread lies in its block.
#pragma once

#include <cstdint>

#include "backend/shapes.hpp"

namespace gpudap::gpu {

using backend::Dim3;

using backend::flatten;
using backend::is_inside;
using backend::unflatten;
using backend::volume;

/// A warp's number counts within its block.
inline std::uint64_t warp_of(Dim3 thread, const backend::Kernel& kernel) {
    return flatten(thread, kernel.block_dim) / kernel.warp_size;
}

inline std::uint64_t lane_of(Dim3 thread, const backend::Kernel& kernel) {
    return flatten(thread, kernel.block_dim) % kernel.warp_size;
}

inline bool share_a_warp(const backend::GpuThread& one, const backend::GpuThread& other,
                         const backend::Kernel& kernel) {
    return one.kernel == other.kernel && one.block == other.block &&
           warp_of(one.thread, kernel) == warp_of(other.thread, kernel);
}

}  // namespace gpudap::gpu
