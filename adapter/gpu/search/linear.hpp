// This file holds linear functions of a thread's coordinates, and finds one from samples.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend/gpu_types.hpp"
#include "gpu/search/bounds.hpp"

namespace gpudap::gpu {

inline constexpr std::size_t axis_count = 6;
inline constexpr std::size_t block_axis_count = 3;

/// A position holds blockIdx.z, .y and .x, and then threadIdx.z, .y and .x. Threads are counted in that order.
using Position = std::array<std::uint32_t, axis_count>;

inline Position position_of(backend::Dim3 block, backend::Dim3 thread) {
    return {block.z, block.y, block.x, thread.z, thread.y, thread.x};
}

/// A box holds all positions between two corners, which are included.
struct Box {
    Position low{};
    Position high{};
};

struct Linear {
    Wide constant = 0;
    std::array<Wide, axis_count> slopes{};
    IntegerType type;

    Bounds over(const Box& box) const;
    bool is_uniform() const { return slopes == decltype(slopes){}; }
};

/// A basis is a set of positions, none of which follows linearly from the others.
class Basis {
public:
    /// This adds the position unless it follows from those so far, and says whether it was added.
    bool extend(const Position& position);
    /// This tells whether the positions differ along that axis.
    bool spans(std::size_t axis) const { return rows_.at(axis).has_value(); }
    std::size_t size() const { return size_; }

    /// This finds the function through these values, which must be in the order that their positions were added in. The
    /// slopes are rounded to whole numbers, so the caller must check the result.
    Linear fit(std::span<const Wide> values, IntegerType type) const;

private:
    struct Row {
        /// The direction leads from the origin, and its first non-zero entry is 1.
        std::array<long double, axis_count> direction{};
        /// The direction is the sum of the added positions, with these weights.
        std::array<long double, axis_count + 1> parts{};
    };

    Position origin_{};
    std::size_t size_ = 0;
    std::array<std::optional<Row>, axis_count> rows_;
};

}  // namespace gpudap::gpu
