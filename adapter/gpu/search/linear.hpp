// Linear functions of a thread's coordinates, and finding one from samples.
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

/// blockIdx.z, .y and .x, and then threadIdx.z, .y and .x: the order in which threads are counted.
using Position = std::array<std::uint32_t, axis_count>;

inline Position position_of(backend::Dim3 block, backend::Dim3 thread) {
    return {block.z, block.y, block.x, thread.z, thread.y, thread.x};
}

/// All positions between two corners, which are included.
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

/// Positions, none of which follows linearly from the others.
class Basis {
public:
    /// Takes it only if it does not follow from those so far, and says whether it did.
    bool extend(const Position& position);
    /// Whether the positions tell anything of that axis.
    bool spans(std::size_t axis) const { return rows_.at(axis).has_value(); }
    std::size_t size() const { return size_; }

    /// The function through these values, which are in the order that their positions were taken in. Its slopes are
    /// rounded to whole numbers, so the caller must check it.
    Linear fit(std::span<const Wide> values, IntegerType type) const;

private:
    struct Row {
        /// A direction from the origin, whose first non-zero entry is 1.
        std::array<long double, axis_count> direction{};
        /// How much of each position that was taken is in it.
        std::array<long double, axis_count + 1> parts{};
    };

    Position origin_{};
    std::size_t size_ = 0;
    std::array<std::optional<Row>, axis_count> rows_;
};

}  // namespace gpudap::gpu
