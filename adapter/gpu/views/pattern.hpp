// A pattern is what the values of one expression in many threads have in common.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

struct Sample {
    backend::Dim3 thread;
    /// The value is the debugger's own text.
    std::string value;
    /// A sample with a problem has no value to go by, and this text says why.
    std::string problem;
};

/// This reads the number that a value starts with, which may be a NaN or an infinity. The type holds any 64-bit integer
/// exactly.
std::optional<long double> number_in(const std::string& value);

struct Pattern {
    enum class Kind : std::uint8_t {
        /// No thread has a value, or none a finite one.
        none,
        equal,
        linear,
        range,
        /// The values are not numbers, and differ.
        mixed,
    };

    Kind kind = Kind::none;
    /// The text is the value, a formula such as "192 + threadIdx.x", or a range such as "0 to 31".
    std::string text;
    /// A `linear` pattern has the value in thread (0,0,0) here, and then its step along x, y and z.
    std::array<long double, 4> coefficients{};
    /// These sets hold flat indices in the block.
    IndexSet conforming;
    IndexSet outliers;
    IndexSet nans;
    IndexSet infinities;
    std::map<std::string, IndexSet> problems;
};

Pattern find_pattern(const std::vector<Sample>& samples, backend::Dim3 block_dim);

}  // namespace gpudap::gpu
