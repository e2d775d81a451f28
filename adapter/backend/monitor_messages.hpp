// The link that serves probes and the debugger layer exchange these. docs/monitors.md lists their commands and records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/gpu_types.hpp"
#include "backend/line_doubt.hpp"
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

struct TouchedBytes {
    /// They begin so far into the watched range, and may begin before it.
    std::int64_t offset = 0;
    std::uint64_t size = 0;
    /// A copy takes them from this address. If it is 0, the copy fills them.
    std::uint64_t source = 0;
    /// These are empty if they are not known.
    std::string before;
    std::string after;
};

/// A bulk copy has too many bytes for an alarm. So its thread waits before the copy, while they are read where they
/// lie.
struct UnstartedCopy {
    /// This names no buffer.
    WatchedRange watched;
    bool is_source_shared = false;
    /// These two bytes are repeated.
    std::uint16_t filling = 0;
    /// This is empty, or a reduction such as "add", or "tf32" for a copy that rounds.
    std::string operation;
    /// The numbers of the operation have a type such as "bf16" or "s32".
    std::string type;
};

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
    /// This is the operation's own line if that is in a library whose caller is unknown. `line` has then computed its
    /// input.
    std::string library_line;
    LineDoubt doubt;
    /// This shows the operation with its operands, as in "inf * 0", if those are known. For a NaN that was met, it says
    /// from where, as in "from shared memory at 0x400". An access may say how it is made.
    std::string description;
    /// All the loads that the number comes from are masked off in this thread.
    bool is_in_padding = false;
    /// The GPU's clock gives this, in nanoseconds. It is 0 for an access.
    std::uint64_t time = 0;

    // Only an access has these.
    int watch = 0;
    /// Only a bulk copy has more than one of these, in the order of their offsets.
    std::vector<TouchedBytes> touched;
    std::optional<UnstartedCopy> copy;
};

/// This gives the fields of an `=alarm` record.
std::string spell_alarm(const Alarm& alarm);
Alarm read_alarm(const mi::Value& fields);

}  // namespace gpudap::backend
