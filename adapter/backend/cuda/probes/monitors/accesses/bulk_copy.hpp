#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpudap::backend::probes {

inline constexpr std::size_t most_tensor_dimensions = 5;

/// This is what the opcode says of a copy by the tensor memory accelerator.
struct BulkCopy {
    enum class Mode : std::uint8_t { tile, columns, wide_columns, four_rows, contiguous, zeros };

    Mode mode = Mode::contiguous;
    /// These are spaces, as in `MemoryAccess`.
    std::string_view to;
    std::string_view from;
    /// A reduction has these. The type of a tensor is in its map.
    std::string_view operation;
    std::string_view type;

    static std::optional<BulkCopy> of(std::string_view opcode);
    bool has_tensor() const { return mode < Mode::contiguous; }
};

}  // namespace gpudap::backend::probes
