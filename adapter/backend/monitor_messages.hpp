// The link that serves probes and the debugger layer exchange these. docs/monitors.md lists their commands and records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/gpu_types.hpp"
#include "backend/monitoring.hpp"
#include "mi/value.hpp"

namespace gpudap::backend {

std::string spell_dim3(Dim3 value);
Dim3 read_dim3(const mi::Value& tuple);

/// A data breakpoint watches these bytes of the GPU's memory.
struct WatchedRange {
    /// With a buffer, this counts from that buffer's start. In shared memory it counts from the block's.
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    /// The program's buffers are numbered from 1 as it allocates them, which names the same one in another run.
    std::uint32_t buffer = 0;
    /// Only shared memory has a block.
    std::optional<Dim3> block;

    bool operator==(const WatchedRange&) const = default;
};

std::string spell_range(const WatchedRange& range);
WatchedRange read_range(const mi::Value& tuple);

/// A monitor has found something in one thread, which waits until the next resume.
struct Alarm {
    enum class Cause : std::uint8_t { made_nan, made_infinity, met_nan, read, write, atomic };

    Cause cause = Cause::made_nan;
    /// This is the driver's number for the launch.
    std::int64_t grid = 0;
    Dim3 block;
    Dim3 thread;
    /// This is the user's line. Without it, the thread's stack must tell.
    std::optional<mi::SourceLine> line;
    /// This shows the operation with its operands, as in "inf * 0", if those are known. For a NaN that was met, it says
    /// from where, as in "from shared memory at 0x400". An access may say how it is made.
    std::string description;

    // Only an access has these.
    int watch = 0;
    /// The access begins so far into the watched range, and may begin before it. A copy of a tile has an offset for
    /// each row, and the size is that of one.
    std::vector<std::int64_t> offsets;
    std::uint64_t size = 0;
    /// These are the bytes of the whole access, and are empty for a copy.
    std::string before;
    std::string after;
};

/// This gives the fields of an `=alarm` record.
std::string spell_alarm(const Alarm& alarm);
Alarm read_alarm(const mi::Value& fields);

}  // namespace gpudap::backend
