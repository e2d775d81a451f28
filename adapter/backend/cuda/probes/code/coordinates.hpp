// PTX has a special register for each of CUDA's coordinates, such as "%tid.x" for "threadIdx.x".
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/words.hpp"

namespace gpudap::backend::probes {

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> coordinate_registers{
    {{"threadIdx", "%tid"}, {"blockIdx", "%ctaid"}, {"blockDim", "%ntid"}, {"gridDim", "%nctaid"}}};

/// This gives the name with `from` replaced by `to`, if it is `from` and an axis.
inline std::optional<std::string> renamed_axis(std::string_view name, std::string_view from, std::string_view to) {
    if (!name.starts_with(from) || !is_one_of(name.substr(from.size()), {".x", ".y", ".z"})) return std::nullopt;
    return std::string(to).append(name.substr(from.size()));
}

inline std::optional<std::string> register_of_coordinate(std::string_view coordinate) {
    for (const auto& [vector, special] : coordinate_registers) {
        if (std::optional<std::string> name = renamed_axis(coordinate, vector, special)) return name;
    }
    return std::nullopt;
}

inline std::optional<std::string> coordinate_in_register(std::string_view special_register) {
    for (const auto& [vector, special] : coordinate_registers) {
        if (std::optional<std::string> name = renamed_axis(special_register, special, vector)) return name;
    }
    return std::nullopt;
}

}  // namespace gpudap::backend::probes
