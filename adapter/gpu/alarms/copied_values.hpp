// A thread waits before a bulk copy, so the old values are still in place, and the new ones are at the copy's source.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// Each run of bytes is listed by its address.
using MemorySpans = std::map<std::uint64_t, std::string>;

/// This gives what the alarm's copy touches, with the parts that adjoin made one. Such a run has no values if any
/// of its memory is lacking.
std::vector<backend::TouchedBytes> with_copied_values(const backend::Alarm& alarm, const MemorySpans& watched,
                                                      const MemorySpans& source);
/// This does so with the memory of the halted GPU. The thread is the alarm's.
Task<std::vector<backend::TouchedBytes>> read_copied_values(debugger::Debugger& debugger, backend::GpuThread thread,
                                                            backend::Alarm alarm);

}  // namespace gpudap::gpu
