#include "gpu/search/solver.hpp"

#include <algorithm>
#include <utility>

namespace gpudap::gpu {
namespace {

using backend::Dim3;

/// Effort counts the boxes looked at. Either limit takes a few milliseconds at most, summed over a full GPU.
constexpr std::size_t effort_for_grid = 20'000;
constexpr std::size_t effort_for_block = 32;

std::optional<Linear> built_in(std::string_view name, const backend::Kernel& kernel) {
    if (name == "warpSize") return Linear{kernel.warp_size};
    const std::size_t dot = name.size() - 2;
    if (name.size() < 3 || name[dot] != '.' || name.back() < 'x' || name.back() > 'z') return std::nullopt;
    const std::string_view vector = name.substr(0, dot);
    const bool of_blocks = vector == "blockIdx" || vector == "gridDim";
    const std::size_t axis = static_cast<std::size_t>('z' - name.back()) + (of_blocks ? 0 : block_axis_count);
    Linear value{.type = {.is_signed = false}};
    if (vector == "blockIdx" || vector == "threadIdx") {
        value.slopes.at(axis) = 1;
    } else if (vector == "gridDim" || vector == "blockDim") {
        value.constant = position_of(kernel.grid_dim, kernel.block_dim).at(axis);
    } else {
        return std::nullopt;
    }
    return value;
}

/// This finds the first axis along which the box is more than one wide. A single position gives `axis_count`.
std::size_t first_wide_axis(const Box& box) {
    return static_cast<std::size_t>(std::ranges::mismatch(box.low, box.high).in1 - box.low.begin());
}

std::pair<Box, Box> halves(const Box& box, std::size_t axis) {
    std::pair both(box, box);
    both.first.high[axis] = box.low[axis] + ((box.high[axis] - box.low[axis]) / 2);
    both.second.low[axis] = both.first.high[axis] + 1;
    return both;
}

}  // namespace

Solver::Solver(std::string_view condition, const backend::Kernel& kernel)
    : formula_(condition), grid_{.high = position_of(kernel.grid_dim, kernel.block_dim)} {
    for (std::uint32_t& end : grid_.high) --end;
    for (const std::string& name : formula_.names()) {
        values_.push_back(built_in(name, kernel));
        if (!values_.back()) variables_.push_back(name);
    }
}

void Solver::assume(const std::string& variable, std::optional<Linear> value) {
    values_.at(static_cast<std::size_t>(std::ranges::find(formula_.names(), variable) - formula_.names().begin())) =
        value;
}

Truth Solver::over(const Box& box) const {
    std::vector<std::optional<Bounds>> bounds;
    bounds.reserve(values_.size());
    for (const std::optional<Linear>& value : values_)
        bounds.push_back(value ? std::optional(value->over(box)) : std::nullopt);
    return formula_.truth(bounds);
}

Truth Solver::in_thread(Dim3 block, Dim3 thread) const {
    return over({position_of(block, thread), position_of(block, thread)});
}

bool Solver::may_hold(const Box& box, std::size_t& effort_left) const {
    if (effort_left == 0) return true;
    --effort_left;
    const Truth truth = over(box);
    const std::size_t axis = first_wide_axis(box);
    if (truth != Truth::maybe || axis == axis_count) return truth != Truth::no;
    const auto [first, second] = halves(box, axis);
    return may_hold(first, effort_left) || may_hold(second, effort_left);
}

bool Solver::may_hold_in(Dim3 block) const {
    Box box = grid_;
    box.low = position_of(block, {});
    std::copy_n(box.low.begin(), block_axis_count, box.high.begin());
    std::size_t effort_left = effort_for_block;
    return may_hold(box, effort_left);
}

bool Solver::collect(const Box& box, std::size_t limit, std::size_t& effort_left, std::vector<Dim3>& found) const {
    const std::size_t axis = first_wide_axis(box);
    if (axis >= block_axis_count) {
        if (may_hold(box, effort_left)) found.push_back({box.low[2], box.low[1], box.low[0]});
        return found.size() <= limit;
    }
    if (effort_left == 0) return false;
    --effort_left;
    if (over(box) == Truth::no) return true;
    const auto [first, second] = halves(box, axis);
    return collect(first, limit, effort_left, found) && collect(second, limit, effort_left, found);
}

std::optional<std::vector<Dim3>> Solver::blocks(std::size_t limit) const {
    std::vector<Dim3> found;
    std::size_t effort_left = effort_for_grid;
    if (!collect(grid_, limit, effort_left, found)) return std::nullopt;
    return found;
}

}  // namespace gpudap::gpu
