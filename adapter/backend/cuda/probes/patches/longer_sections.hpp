#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// A tail's size must be a multiple of this, so that the sections after it stay aligned.
inline constexpr std::size_t section_tail_unit = 1024;

/// This adds a tail to some sections of a cubin, and to the functions that end with them. Each key is the offset in the
/// file at which such a section ends.
std::string with_longer_sections(std::string_view cubin, const std::map<std::size_t, std::string>& tails);

}  // namespace gpudap::backend::probes
