#include "gpu/diagnosis/faults/outliers.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace gpudap::gpu {
namespace {

constexpr Wide least_distance = 256;
constexpr Wide least_ratio = 16;

}  // namespace

IndexSet threads_where(const LaneValues& values, const std::function<bool(Wide)>& holds) {
    IndexSet found;
    for (const auto& [thread, value] : values) {
        if (holds(value)) found.add(thread);
    }
    return found;
}

std::uint64_t first_of(const IndexSet& threads) {
    return threads.ranges().front().first;
}

std::string name_in_block(std::uint64_t thread, const backend::Kernel& kernel) {
    IndexSet one;
    one.add(thread);
    return one.describe("thread", kernel.block_dim);
}

Outliers find_outliers(const LaneValues& values) {
    std::vector<std::pair<Wide, std::uint64_t>> sorted;
    sorted.reserve(values.size());
    for (const auto& [thread, value] : values) sorted.emplace_back(value, thread);
    std::ranges::sort(sorted);
    Outliers best;
    // The first `cut` lie below the gap.
    for (std::size_t cut = 1; cut < sorted.size(); ++cut) {
        const bool few_are_low = cut * 2 < sorted.size();
        const Wide gap = sorted[cut].first - sorted[cut - 1].first;
        const Wide width =
            few_are_low ? sorted.back().first - sorted[cut].first : sorted[cut - 1].first - sorted.front().first;
        if (cut * 2 == sorted.size() || gap <= std::max({least_distance, least_ratio * width, best.distance})) continue;
        best = {.distance = gap};
        for (std::size_t index = 0; index < sorted.size(); ++index) {
            if ((index < cut) == few_are_low) best.threads.add(sorted[index].second);
        }
    }
    return best;
}

}  // namespace gpudap::gpu
