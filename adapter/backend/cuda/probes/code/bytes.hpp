#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {

/// A part that runs past the end is refused.
inline std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) refuse("the GPU code is cut short or damaged");
    return bytes.substr(offset, size);
}

template <typename Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
    Record record{};
    part_of(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
}

template <typename Record>
std::string bytes_of(const Record& record) {
    return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace gpudap::backend::probes
