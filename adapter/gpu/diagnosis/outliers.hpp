#pragma once

#include <cstdint>
#include <map>

#include "gpu/search/bounds.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

/// By flat thread.
using LaneValues = std::map<std::uint64_t, Wide>;

struct Outliers {
    /// Fewer than half, and perhaps none.
    IndexSet threads;
    /// From the nearest of the others.
    Wide distance = 0;
};

/// The threads whose values lie far from the rest: by over 16 times the width of the rest, and by more than a small
/// array.
Outliers find_outliers(const LaneValues& values);

}  // namespace gpudap::gpu
