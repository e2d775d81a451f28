#pragma once

#include <cstddef>
#include <optional>

#include "gpu/threads/waiting_threads.hpp"

namespace gpudap::gpu {

/// Each test takes about 0.4 ms, and the user is waiting.
inline constexpr std::size_t most_waiting_threads_tested = 4096;

/// This makes a stop for the first GPU thread that waits at a breakpoint left to the debugger, and meets its condition.
/// If more threads wait than can be tested, the stop is a pause that says so.
Task<std::optional<debugger::Stop>> find_waiting_hit(debugger::Debugger& debugger, WaitingThreads& waiting_threads);

}  // namespace gpudap::gpu
