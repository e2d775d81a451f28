#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpudap {

/// Gives text such as "270,336".
std::string with_commas(std::uint64_t number);
/// Gives text such as "1 thread" or "270,336 threads".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace gpudap
