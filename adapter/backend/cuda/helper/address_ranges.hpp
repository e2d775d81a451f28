#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

struct AddressRange {
    std::uint64_t start;
    std::uint64_t size;

    std::uint64_t end() const { return start + size; }
    bool overlaps(AddressRange other) const { return start < other.end() && other.start < end(); }
};

/// Ranges that touch are joined, so a set of freed buffers is about as long as the list of those between them.
class AddressSet {
public:
    AddressRange* begin() { return ranges_.begin(); }
    AddressRange* end() { return ranges_.end(); }
    void clear() { ranges_.clear(); }

    void add(AddressRange range) {
        const auto touches = [range](AddressRange each) {
            return each.start <= range.end() && range.start <= each.end();
        };
        ranges_.add(take_out(range, touches));
    }

    void remove(AddressRange range) {
        const AddressRange whole = take_out(range, [range](AddressRange each) { return each.overlaps(range); });
        if (whole.start < range.start) ranges_.add({whole.start, range.start - whole.start});
        if (whole.end() > range.end()) ranges_.add({range.end(), whole.end() - range.end()});
    }

private:
    /// The result spans the range and all that have been taken out.
    template <typename Test>
    AddressRange take_out(AddressRange range, const Test& test) {
        for (const AddressRange each : ranges_) {
            if (!test(each)) continue;
            const std::uint64_t start = std::min(range.start, each.start);
            range = {start, std::max(range.end(), each.end()) - start};
        }
        ranges_.remove(test);
        return range;
    }

    FixedList<AddressRange, 16384> ranges_;
};

}  // namespace gpudap::backend::helper
