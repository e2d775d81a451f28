#include "backend/cuda/probes/monitors/accesses/tensor_map.hpp"

#include <algorithm>

#include "backend/cuda/probes/code/bytes.hpp"

namespace gpudap::backend::probes {
namespace {

using Mode = BulkCopy::Mode;

constexpr auto piece_size = static_cast<std::int64_t>(TensorMap::Piece::size);
/// No block has room for more, so a larger box is a damaged map's.
constexpr std::int64_t largest_box = 1 << 20;

}  // namespace

TensorMap::TensorMap(std::string_view bytes) : words_(record_at<decltype(words_)>(bytes, 0)) {}

std::int64_t TensorMap::field(std::size_t word, std::size_t first_bit, std::size_t bits) const {
    return (std::int64_t{words_.at(word)} >> first_bit) & ((std::int64_t{1} << bits) - 1);
}

std::int64_t TensorMap::stride(std::size_t axis) const {
    constexpr std::array<std::int64_t, types.size()> element_sizes{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    if (axis == 0) return element_sizes.at(type_number());
    return (field(2 + axis, 0, 32) | (field(7, 4 * (axis - 1), 4) << 32)) * piece_size;
}

std::int64_t TensorMap::box(std::size_t axis) const {
    return (axis == 0 ? field(13, 24, 8) : field(14, 8 * (axis - 1), 8)) + 1;
}

// An image's spatial axes share 16 bits for each corner, as signed numbers.
std::int64_t TensorMap::corner(std::size_t axis, bool is_upper) const {
    const std::size_t bits = 16 / (rank() - 2);
    const std::int64_t sign = std::int64_t{1} << (bits - 1);
    return (field(14, (is_upper ? 16 : 0) + (bits * (axis - 1)), bits) ^ sign) - sign;
}

std::int64_t TensorMap::row_count(Mode mode) const {
    if (mode == Mode::columns) return field(15, 0, 10) + 1;
    std::int64_t count = 1;
    for (std::size_t axis = 1; axis < rank(); ++axis) count *= (box(axis) + step(axis) - 1) / step(axis);
    return count;
}

bool TensorMap::is_understood(Mode mode) const {
    const bool is_interleaved = field(2, 11, 2) != 0;
    const bool has_new_swizzle = field(2, 19, 2) != 0 || field(2, 22, 1) != 0;
    return (mode == Mode::tile || (mode == Mode::columns && rank() > 2)) && rank() <= most_tensor_dimensions &&
           type_number() < types.size() && !is_interleaved && !has_new_swizzle &&
           row_count(mode) * box(0) * stride(0) <= largest_box;
}

// A tile's rows stay in its box. An image's pixels run from corner to corner, and then on into the next image.
void TensorMap::advance(Mode mode, std::span<const std::int32_t> start, Position& row) const {
    for (std::size_t axis = 1; axis < rank(); ++axis) {
        row.at(axis) += step(axis);
        if (axis + 1 == rank()) return;
        const bool is_tile = mode == Mode::tile;
        if (row.at(axis) < (is_tile ? start[axis] + box(axis) : size(axis) + corner(axis, true))) return;
        row.at(axis) = is_tile ? start[axis] : corner(axis, false);
    }
}

std::vector<TensorMap::Piece> TensorMap::pieces(Mode mode, std::span<const std::int32_t> coordinates,
                                                std::uint64_t shared) const {
    const std::int64_t width = box(0) * stride(0);
    // A swizzle gives each row its whole width, and shuffles the pieces of each 128 bytes by their address.
    const std::uint64_t swizzle = (std::uint64_t{1} << field(2, 13, 2)) - 1;
    const std::uint64_t pitch = std::max<std::uint64_t>(width, (swizzle + 1) * Piece::size);
    Position row{};
    std::ranges::copy(coordinates.first(row.size()), row.begin());
    std::vector<Piece> all;
    for (std::int64_t left = row_count(mode); left > 0; --left, shared += pitch, advance(mode, coordinates, row)) {
        std::uint64_t start = (std::uint64_t{words_[1]} << 32) | words_[0];
        bool is_inside = true;
        for (std::size_t axis = 1; axis < rank(); ++axis) {
            const std::int64_t index = row.at(axis) + (axis + 1 < rank() ? coordinates[row.size() + axis - 1] : 0);
            is_inside = is_inside && 0 <= index && index < size(axis);
            start += static_cast<std::uint64_t>(index) * stride(axis);
        }
        for (std::int64_t along = 0; along < width; along += piece_size) {
            const std::int64_t byte = (row[0] * stride(0)) + along;
            const std::int64_t rest = is_inside && byte >= 0 ? (size(0) * stride(0)) - byte : 0;
            const std::uint64_t place = shared + along;
            all.push_back({start + byte, place ^ (((place >> 7) & swizzle) * Piece::size),
                           static_cast<std::uint64_t>(std::clamp<std::int64_t>(rest, 0, piece_size))});
        }
    }
    return all;
}

}  // namespace gpudap::backend::probes
