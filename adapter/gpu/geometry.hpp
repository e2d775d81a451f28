// Arithmetic on grids and blocks. x varies fastest, then y, then z.
#pragma once

#include <cstdint>

#include "backend/gpu_types.hpp"

namespace gpudap::gpu {

using backend::Dim3;

inline std::uint64_t volume(Dim3 size) {
    return std::uint64_t{size.x} * size.y * size.z;
}

inline bool is_inside(Dim3 index, Dim3 size) {
    return index.x < size.x && index.y < size.y && index.z < size.z;
}

inline std::uint64_t flatten(Dim3 index, Dim3 size) {
    return index.x + (size.x * (index.y + (std::uint64_t{size.y} * index.z)));
}

/// `flat` must be less than the volume.
inline Dim3 unflatten(std::uint64_t flat, Dim3 size) {
    return {static_cast<std::uint32_t>(flat % size.x), static_cast<std::uint32_t>(flat / size.x % size.y),
            static_cast<std::uint32_t>(flat / size.x / size.y)};
}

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
