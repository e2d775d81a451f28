// This file describes the numbers that a buffer holds, and the file formats that they can be written in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/value.hpp"

namespace gpudap::gpu {

struct Statistics {
    /// The extremes leave out NaNs, and are empty if there is nothing else.
    std::string minimum;
    std::string maximum;
    std::uint64_t nans = 0;
    /// These are indices of elements: of the first to hold each extreme, and of the first few that hold a NaN.
    std::uint64_t minimum_at = 0;
    std::uint64_t maximum_at = 0;
    std::vector<std::uint64_t> nan_at;
    long double least = 0;
    long double greatest = 0;
};

struct ElementType {
    enum class Scalar : std::uint8_t { signed_integer, unsigned_integer, boolean, floating, half, bfloat };

    Scalar scalar = Scalar::floating;
    std::size_t scalar_size = 0;
    /// One element has this many numbers, so a float3 has 3.
    std::size_t components = 1;

    /// `bare` must have no typedefs or qualifiers. A type that is not made of one kind of number gives no result.
    static std::optional<ElementType> of(std::string_view bare, std::size_t size);

    /// This reads the number that the bytes start with. A 16-bit float becomes a `float`.
    expr::Value first_number_in(std::string_view bytes) const;
    /// This spells one element, as "1.5" or "{1, 2, 3}".
    std::string as_text(std::string_view bytes) const;

    /// These functions take only whole elements, of which the one at the start has the index `first`.
    void count_in(std::string_view bytes, std::uint64_t first, Statistics& statistics) const;
    std::string as_csv(std::string_view bytes, std::uint64_t first, std::uint64_t elements_per_line) const;
    /// NumPy has no bfloat16, so that becomes a float, which loses nothing.
    std::string as_npy(std::string bytes) const;
    std::string npy_header(std::vector<std::uint64_t> shape) const;
};

}  // namespace gpudap::gpu
