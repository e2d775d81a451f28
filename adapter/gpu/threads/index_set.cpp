#include "gpu/threads/index_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t most_parts_named = 8;
constexpr std::size_t shortest_pattern = 4;

using Ranges = std::vector<IndexSet::Range>;

/// Counts the ranges from `start` on that are equally long and equally far apart.
std::size_t pattern_length(const Ranges& ranges, std::size_t start) {
    std::size_t end = start + 1;
    if (end == ranges.size()) return 1;
    const std::uint64_t step = ranges[end].first - ranges[start].first;
    while (end < ranges.size() && ranges[end].first - ranges[end - 1].first == step &&
           ranges[end].last - ranges[end - 1].last == step)
        ++end;
    return end - start;
}

std::string spell(IndexSet::Range range, Dim3 shape) {
    const bool flat = shape.y <= 1 && shape.z <= 1;
    const auto one = [&](std::uint64_t index) {
        return flat ? std::to_string(index) : mi::to_string(unflatten(index, shape));
    };
    return range.first == range.last ? one(range.first) : one(range.first) + "-" + one(range.last);
}

}  // namespace

void IndexSet::add(std::uint64_t first, std::uint64_t last) {
    auto begin = std::ranges::partition_point(ranges_, [first](const Range& range) { return range.last + 1 < first; });
    auto end = begin;
    for (; end != ranges_.end() && end->first <= last + 1; ++end) {
        first = std::min(first, end->first);
        last = std::max(last, end->last);
    }
    ranges_.insert(ranges_.erase(begin, end), {first, last});
}

std::uint64_t IndexSet::size() const {
    std::uint64_t total = 0;
    for (const Range& range : ranges_) total += range.last - range.first + 1;
    return total;
}

bool IndexSet::contains(std::uint64_t index) const {
    const auto found =
        std::ranges::partition_point(ranges_, [index](const Range& range) { return range.last < index; });
    return found != ranges_.end() && found->first <= index;
}

std::string IndexSet::describe(std::string_view noun, Dim3 shape) const {
    std::string text = fmt::format("{}{} ", noun, size() == 1 ? "" : "s");
    std::size_t next = 0;
    for (std::size_t parts = 0; next < ranges_.size() && parts < most_parts_named; ++parts) {
        text += (parts == 0 ? "" : ", ") + spell(ranges_[next], shape);
        const std::size_t length = pattern_length(ranges_, next);
        if (length >= shortest_pattern)
            text += ", " + spell(ranges_[next + 1], shape) + ", ..., " + spell(ranges_[next + length - 1], shape);
        next += length >= shortest_pattern ? length : 1;
    }
    if (next < ranges_.size()) text += " and more up to " + spell({ranges_.back().last, ranges_.back().last}, shape);
    return text;
}

}  // namespace gpudap::gpu
