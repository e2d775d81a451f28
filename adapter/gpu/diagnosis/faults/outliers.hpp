#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "gpu/search/bounds.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

/// The key is a thread's flat index in its block.
using LaneValues = std::map<std::uint64_t, Wide>;

IndexSet threads_where(const LaneValues& values, const std::function<bool(Wide)>& holds);
/// The set must not be empty.
std::uint64_t first_of(const IndexSet& threads);
/// The text looks like "thread 5" or "thread (5,1,0)".
std::string name_in_block(std::uint64_t thread, const backend::Kernel& kernel);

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
