// A monitor is code that is added to every instruction of some kind in a kernel. docs/monitors.md has the design.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpudap::backend {

/// Each of these bits asks for one kind of monitor.
namespace monitoring {
inline constexpr std::uint32_t nans = 1;
inline constexpr std::uint32_t infinities = 2;
inline constexpr std::uint32_t reads = 4;
inline constexpr std::uint32_t writes = 8;
}  // namespace monitoring

inline constexpr std::size_t most_watches = 8;

}  // namespace gpudap::backend
