#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "gpu/search/formula.hpp"

namespace gpudap::gpu {

/// A solver tells which threads of one launch meet a condition, without asking the debugger. It knows blockIdx,
/// threadIdx, blockDim, gridDim and warpSize. All else may be anything.
class Solver {
public:
    Solver(std::string_view condition, const backend::Kernel& kernel);

    /// This tells whether the name is one of those five.
    static bool knows(std::string_view name);

    Truth in_thread(backend::Dim3 block, backend::Dim3 thread) const;
    bool may_hold_in(backend::Dim3 block) const;
    /// This lists the blocks where the condition may hold, in order. There is no list if they are more than `limit`, or
    /// too hard to find.
    std::optional<std::vector<backend::Dim3>> blocks(std::size_t limit) const;

private:
    /// A position holds blockIdx.z, .y and .x, and then threadIdx.z, .y and .x. Threads are counted in that order.
    using Position = std::array<std::uint32_t, 6>;
    /// A box holds all positions between two corners, which are included.
    struct Box {
        /// This finds the first axis along which the box is more than one wide. A single position gives 6.
        std::size_t first_wide_axis() const;
        std::array<Box, 2> halves(std::size_t axis) const;

        Position low{};
        Position high{};
    };
    /// A name is a coordinate along an axis, or has fixed bounds, or is unknown.
    struct Meaning {
        std::optional<std::size_t> axis;
        std::optional<Bounds> fixed;
    };

    static Position position_of(backend::Dim3 block, backend::Dim3 thread);
    static Meaning meaning_of(std::string_view name, const backend::Kernel& kernel);
    Truth over(const Box& box) const;
    bool may_hold(const Box& box, std::size_t& effort_left) const;
    /// The result is false once the search gives up.
    bool collect(const Box& box, std::size_t limit, std::size_t& effort_left, std::vector<backend::Dim3>& found) const;

    Formula formula_;
    Box grid_;
    /// Each of the formula's names has an entry.
    std::vector<Meaning> meanings_;
};

}  // namespace gpudap::gpu
