#include "backend/cuda/probes/service/copy_alarms.hpp"

#include <algorithm>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/monitors/accesses/tensor_map.hpp"

namespace gpudap::backend::probes {
namespace {

using helper::in_its_space;
using Piece = TensorMap::Piece;

struct Part {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t source = 0;
};

// A store writes the whole of a piece that begins inside the tensor, and so may write past the end of a row.
std::vector<Part> parts_of_tensor(const std::vector<Piece>& pieces, bool loads, bool is_read) {
    std::vector<Part> parts;
    for (const auto& [in_tensor, in_shared, inside] : pieces) {
        const auto [to, from] = loads ? std::pair(in_shared, in_tensor) : std::pair(in_tensor, in_shared);
        const std::uint64_t size = loads ? inside : Piece::size;
        if (inside != 0) parts.push_back(is_read ? Part{from, size} : Part{to, size, from});
        if (loads && !is_read && inside < Piece::size) parts.push_back({to + inside, Piece::size - inside});
    }
    std::ranges::sort(parts, {}, &Part::address);
    // A stride of 0 takes the same row again.
    parts.erase(std::ranges::unique(parts, {}, &Part::address).begin(), parts.end());
    return parts;
}

// The bytes are cut only between pieces, so that a reduction keeps its numbers whole.
std::vector<TouchedBytes> parts_within(const std::vector<Part>& parts, const WatchedRange& watched) {
    const std::uint64_t end_of_watch = watched.start + watched.size;
    std::vector<TouchedBytes> touched;
    for (const Part& part : parts) {
        if (part.address >= end_of_watch || watched.start >= part.address + part.size) continue;
        const std::uint64_t first = std::max(part.address, watched.start / Piece::size * Piece::size);
        const std::uint64_t end = std::min(part.address + part.size, ((end_of_watch - 1) | (Piece::size - 1)) + 1);
        touched.push_back({static_cast<std::int64_t>(first - watched.start), end - first,
                           part.source != 0 ? part.source + (first - part.address) : 0});
    }
    return touched;
}

}  // namespace

void describe_bulk_copy(const Monitor& monitor, const helper::AlarmRecord::Lane& lane, const WatchedRange& watched,
                        Alarm& alarm) {
    const BulkCopy copy = BulkCopy::of(monitor.formula).value_or(BulkCopy());
    const bool is_read = monitor.subject == Monitor::Subject::read;
    UnstartedCopy order{watched, copy.from.starts_with("shared"), 0, std::string(copy.operation),
                        std::string(copy.type)};
    std::vector<Part> parts{{in_its_space(lane.address, lane.is_shared != 0), lane.size}};
    if (!is_read && copy.mode == BulkCopy::Mode::contiguous)
        parts[0].source = in_its_space(lane.other_side, order.is_source_shared);
    const TensorMap map(bytes_of(lane.values));
    const bool is_exact = !copy.has_tensor() || map.is_understood(copy.mode);
    if (copy.has_tensor() && is_exact) {
        const bool loads = copy.from == "global";
        parts = parts_of_tensor(map.pieces(copy.mode, lane.coordinates, in_its_space(lane.other_side, true)), loads,
                                is_read);
        order.type = map.type();
        order.filling = map.filling();
        if (loads && map.rounds_to_tf32()) order.operation = "tf32";
    }
    alarm.touched = parts_within(parts, watched);
    alarm.description = std::string(is_exact ? "" : "or may be, ") + "by an asynchronous " +
                        (monitor.subject == Monitor::Subject::atomic ? "reduction" : "copy");
    if (is_exact && monitor.form == Monitor::Form::unstarted_copy) alarm.copy = order;
}

}  // namespace gpudap::backend::probes
