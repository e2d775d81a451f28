#include "gpu/search/linear.hpp"

#include <algorithm>
#include <cmath>

namespace gpudap::gpu {
namespace {

constexpr long double rounding_noise = 1e-9L;
/// The product of this slope and a coordinate still fits the wide type.
constexpr long double steepest_slope = 0x1p64L;

}  // namespace

Bounds Linear::over(const Box& box) const {
    Bounds bounds{constant, constant};
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
        const Wide slope = slopes[axis];
        bounds.low += slope * (slope < 0 ? box.high : box.low)[axis];
        bounds.high += slope * (slope < 0 ? box.low : box.high)[axis];
    }
    return convert(bounds, type);
}

// This is one step of Gaussian elimination.
bool Basis::extend(const Position& position) {
    if (size_ == 0) {
        origin_ = position;
        size_ = 1;
        return true;
    }
    if (size_ > axis_count) return false;
    Row fresh;
    fresh.parts.front() = -1;
    fresh.parts.at(size_) = 1;
    for (std::size_t axis = 0; axis < axis_count; ++axis)
        fresh.direction[axis] = static_cast<long double>(position[axis]) - origin_[axis];
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
        const long double lead = fresh.direction[axis];
        if (std::abs(lead) < rounding_noise) continue;
        std::optional<Row>& row = rows_[axis];
        if (!row) {
            for (long double& entry : fresh.direction) entry /= lead;
            for (long double& entry : fresh.parts) entry /= lead;
            row = fresh;
            ++size_;
            return true;
        }
        for (std::size_t index = 0; index < axis_count; ++index) fresh.direction[index] -= lead * row->direction[index];
        for (std::size_t index = 0; index < size_; ++index) fresh.parts[index] -= lead * row->parts[index];
    }
    return false;
}

Linear Basis::fit(std::span<const Wide> values, IntegerType type) const {
    Linear linear{.constant = values.front(), .type = type};
    for (std::size_t axis = axis_count; axis-- > 0;) {
        const std::optional<Row>& row = rows_[axis];
        if (!row) continue;
        long double slope = 0;
        for (std::size_t index = 1; index < size_; ++index)
            slope += row->parts[index] * static_cast<long double>(values[index] - values.front());
        for (std::size_t later = axis + 1; later < axis_count; ++later)
            slope -= row->direction[later] * static_cast<long double>(linear.slopes[later]);
        linear.slopes[axis] = static_cast<Wide>(std::round(std::clamp(slope, -steepest_slope, steepest_slope)));
        linear.constant -= linear.slopes[axis] * origin_[axis];
    }
    return linear;
}

}  // namespace gpudap::gpu
