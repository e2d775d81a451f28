// What the values of one expression in many threads have in common.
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
    /// As the debugger prints it.
    std::string value;
    /// If set, why there is no value to go by.
    std::string problem;
};

/// The number that a value starts with, NaNs and infinities included. It holds any 64-bit integer exactly.
std::optional<long double> number_in(const std::string& value);

struct Pattern {
    enum class Kind : std::uint8_t {
        /// No thread has a value, or none a finite one.
        none,
        equal,
        linear,
        range,
        /// They are not numbers, and differ.
        mixed,
    };

    Kind kind = Kind::none;
    /// The value, a formula such as "192 + threadIdx.x", or "0 to 31".
    std::string text;
    /// For `linear`: the value in thread (0,0,0), and its step along x, y and z.
    std::array<long double, 4> coefficients{};
    /// Each holds flat indices in the block.
    IndexSet conforming;
    IndexSet outliers;
    IndexSet nans;
    IndexSet infinities;
    std::map<std::string, IndexSet> problems;
};

Pattern find_pattern(const std::vector<Sample>& samples, backend::Dim3 block_dim);

}  // namespace gpudap::gpu
