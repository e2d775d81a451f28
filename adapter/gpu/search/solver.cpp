#include "gpu/search/solver.hpp"

#include <algorithm>

#include "base/words.hpp"

namespace gpudap::gpu {
namespace {

using backend::Dim3;

/// Effort counts the boxes looked at. Either limit takes a few milliseconds at most, summed over a full GPU.
constexpr std::size_t effort_for_grid = 20'000;
constexpr std::size_t effort_for_block = 32;

constexpr std::size_t axis_count = 6;
constexpr std::size_t block_axis_count = 3;
constexpr IntegerType coordinate_type{.is_signed = false};

}  // namespace

std::size_t Solver::Box::first_wide_axis() const {
    return static_cast<std::size_t>(std::ranges::mismatch(low, high).in1 - low.begin());
}

std::array<Solver::Box, 2> Solver::Box::halves(std::size_t axis) const {
    std::array both{*this, *this};
    both[0].high[axis] = low[axis] + ((high[axis] - low[axis]) / 2);
    both[1].low[axis] = both[0].high[axis] + 1;
    return both;
}

Solver::Position Solver::position_of(Dim3 block, Dim3 thread) {
    return {block.z, block.y, block.x, thread.z, thread.y, thread.x};
}

bool Solver::knows(std::string_view name) {
    return is_one_of(name, {"blockIdx", "threadIdx", "gridDim", "blockDim", "warpSize"});
}

Solver::Meaning Solver::meaning_of(std::string_view name, const backend::Kernel& kernel) {
    if (name == "warpSize") return {.fixed = Bounds{kernel.warp_size, kernel.warp_size}};
    const std::size_t dot = name.size() - 2;
    if (name.size() < 3 || name[dot] != '.' || name.back() < 'x' || name.back() > 'z') return {};
    const std::string_view vector = name.substr(0, dot);
    const bool of_blocks = vector == "blockIdx" || vector == "gridDim";
    const std::size_t axis = static_cast<std::size_t>('z' - name.back()) + (of_blocks ? 0 : block_axis_count);
    if (vector == "blockIdx" || vector == "threadIdx") return {axis};
    if (vector != "gridDim" && vector != "blockDim") return {};
    const Wide size = position_of(kernel.grid_dim, kernel.block_dim).at(axis);
    return {.fixed = Bounds{size, size, coordinate_type}};
}

Solver::Solver(std::string_view condition, const backend::Kernel& kernel)
    : formula_(condition), grid_{.high = position_of(kernel.grid_dim, kernel.block_dim)} {
    for (std::uint32_t& end : grid_.high) --end;
    for (const std::string& name : formula_.names()) meanings_.push_back(meaning_of(name, kernel));
}

Truth Solver::over(const Box& box) const {
    std::vector<std::optional<Bounds>> bounds;
    bounds.reserve(meanings_.size());
    for (const Meaning& each : meanings_)
        bounds.push_back(each.axis ? Bounds{box.low[*each.axis], box.high[*each.axis], coordinate_type} : each.fixed);
    return formula_.truth(bounds);
}

Truth Solver::in_thread(Dim3 block, Dim3 thread) const {
    return over({position_of(block, thread), position_of(block, thread)});
}

bool Solver::may_hold(const Box& box, std::size_t& effort_left) const {
    if (effort_left == 0) return true;
    --effort_left;
    const Truth truth = over(box);
    const std::size_t axis = box.first_wide_axis();
    if (truth != Truth::maybe || axis == axis_count) return truth != Truth::no;
    const auto [first, second] = box.halves(axis);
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
    const std::size_t axis = box.first_wide_axis();
    if (axis >= block_axis_count) {
        if (may_hold(box, effort_left)) found.push_back({box.low[2], box.low[1], box.low[0]});
        return found.size() <= limit;
    }
    if (effort_left == 0) return false;
    --effort_left;
    if (over(box) == Truth::no) return true;
    const auto [first, second] = box.halves(axis);
    return collect(first, limit, effort_left, found) && collect(second, limit, effort_left, found);
}

std::optional<std::vector<Dim3>> Solver::blocks(std::size_t limit) const {
    std::vector<Dim3> found;
    std::size_t effort_left = effort_for_grid;
    if (!collect(grid_, limit, effort_left, found)) return std::nullopt;
    return found;
}

}  // namespace gpudap::gpu
