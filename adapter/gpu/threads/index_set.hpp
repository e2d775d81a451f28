#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "base/counts.hpp"

namespace gpudap::gpu {

/// Flat indices of threads in a block, or of blocks in a grid.
class IndexSet {
public:
    struct Range {
        std::uint64_t first = 0;
        std::uint64_t last = 0;

        auto operator<=>(const Range&) const = default;
    };

    /// Adding is quickest in ascending order.
    void add(std::uint64_t first, std::uint64_t last);
    void add(std::uint64_t index) { add(index, index); }

    /// The ranges ascend, and no two touch.
    const std::vector<Range>& ranges() const { return ranges_; }
    std::uint64_t size() const;
    bool empty() const { return ranges_.empty(); }
    bool contains(std::uint64_t index) const;

    /// Gives text such as "threads 0-31, 40", "threads 1, 3, ..., 31" or "block (2,1,0)". A long list is cut short, and
    /// says so.
    std::string describe(std::string_view noun, backend::Dim3 shape) const;

    auto operator<=>(const IndexSet&) const = default;

private:
    std::vector<Range> ranges_;
};

}  // namespace gpudap::gpu
