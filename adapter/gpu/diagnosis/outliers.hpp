#pragma once

#include <cstdint>
#include <map>

#include "gpu/search/bounds.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

/// The key is a thread's flat index in its block.
using LaneValues = std::map<std::uint64_t, Wide>;

struct Outliers {
    /// The outliers are fewer than half of the threads, and there may be none.
    IndexSet threads;
    /// The distance is measured from the nearest of the other values.
    Wide distance = 0;
};

/// Finds the threads whose values lie far from the rest: by over 16 times the width of the rest, and by more than a
/// small array.
Outliers find_outliers(const LaneValues& values);

}  // namespace gpudap::gpu
