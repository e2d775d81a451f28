#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/monitors/accesses/bulk_copy.hpp"

namespace gpudap::backend::probes {

/// The manual calls a tensor map opaque. These are the fields that an H100's driver fills, and that `tensormap.replace`
/// writes on every GPU that has it.
class TensorMap {
public:
    /// Any later type packs its elements.
    static constexpr std::array<std::string_view, 11> types{"u8",  "u16", "u32", "s32", "u64", "s64",
                                                            "f16", "f32", "f32", "f64", "bf16"};

    /// A copy moves its box in pieces of this size.
    struct Piece {
        static constexpr std::uint64_t size = 16;

        std::uint64_t in_tensor = 0;
        std::uint64_t in_shared = 0;
        /// So many of its first bytes lie inside the tensor.
        std::uint64_t inside = 0;
    };

    /// This takes the map's first 64 bytes.
    explicit TensorMap(std::string_view bytes);

    /// It holds for tiles and for im2col, unless they are interleaved or use what only Blackwell has.
    bool is_understood(BulkCopy::Mode mode) const;
    /// The last three coordinates are the offsets of an image.
    std::vector<Piece> pieces(BulkCopy::Mode mode, std::span<const std::int32_t> coordinates,
                              std::uint64_t shared) const;

    std::string_view type() const { return types.at(type_number()); }
    bool rounds_to_tf32() const { return field(2, 16, 1) != 0; }
    /// A load repeats these two bytes for whatever lies outside the tensor.
    std::uint16_t filling() const { return field(2, 15, 1) != 0 ? 0x7ff7 : 0; }

private:
    using Position = std::array<std::int64_t, most_tensor_dimensions>;

    std::int64_t field(std::size_t word, std::size_t first_bit, std::size_t bits) const;
    std::size_t type_number() const { return field(2, 7, 4); }
    std::size_t rank() const { return field(2, 4, 3) + 1; }
    std::int64_t size(std::size_t axis) const { return field(8 + axis, 0, 32) + 1; }
    std::int64_t stride(std::size_t axis) const;
    std::int64_t step(std::size_t axis) const { return field(13, 3 * axis, 3) + 1; }
    std::int64_t box(std::size_t axis) const;
    std::int64_t corner(std::size_t axis, bool is_upper) const;
    std::int64_t row_count(BulkCopy::Mode mode) const;
    void advance(BulkCopy::Mode mode, std::span<const std::int32_t> start, Position& row) const;

    std::array<std::uint32_t, 16> words_;
};

}  // namespace gpudap::backend::probes
