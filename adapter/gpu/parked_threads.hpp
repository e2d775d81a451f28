#pragma once

#include <cstddef>
#include <optional>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// Each test takes about 0.4 ms, and the user is waiting.
inline constexpr std::size_t most_parked_threads_tested = 4096;

/// A stop for the first GPU thread that waits at one of the user's breakpoints and meets its condition.
/// If more threads wait than can be tested, a pause that says so.
Task<std::optional<debugger::Stop>> find_parked_hit(debugger::Debugger& debugger);

}  // namespace gpudap::gpu
