// In a grid or a block, x varies fastest, then y, then z.
#pragma once

#include <cstdint>

#include "backend/gpu_types.hpp"

namespace gpudap::backend {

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

}  // namespace gpudap::backend
