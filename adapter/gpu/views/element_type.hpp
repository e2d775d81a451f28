// This file describes the numbers that a buffer holds, and the file formats that they can be written in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace gpudap::gpu {

struct Statistics {
    /// The extremes leave out NaNs, and are empty if there is nothing else.
    std::string minimum;
    std::string maximum;
    std::uint64_t nans = 0;
    long double least = std::numeric_limits<long double>::infinity();
    long double greatest = -std::numeric_limits<long double>::infinity();
};

struct ElementType {
    enum class Scalar : std::uint8_t { signed_integer, unsigned_integer, boolean, floating, half, bfloat };

    Scalar scalar = Scalar::floating;
    std::size_t scalar_size = 0;
    /// One element has this many numbers, so a float3 has 3.
    std::size_t components = 1;

    /// `bare` must have no typedefs or qualifiers. A type that is not made of one kind of number gives no result.
    static std::optional<ElementType> of(std::string_view bare, std::size_t size);

    /// These functions take only whole elements.
    void count_in(std::string_view bytes, Statistics& statistics) const;
    std::string as_csv(std::string_view bytes) const;
    /// NumPy has no bfloat16, so that becomes a float, which loses nothing.
    std::string as_npy(std::string bytes) const;
    std::string npy_header(std::uint64_t count) const;
};

}  // namespace gpudap::gpu
