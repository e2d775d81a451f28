// The adapter, the helper library and the probes on the GPU all see these records, so they hold only plain numbers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/cuda/helper/address_ranges.hpp"
#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

/// Requests and sites are numbered from 1 through a whole run. A site is one probe in one build of a module.
inline constexpr std::size_t most_requests = 1024;
inline constexpr std::size_t most_sites = 16384;

struct LoggedThread {
    static constexpr std::size_t most_values = 10;
    /// The check folds each word after it, up to the last value, as `check * check_factor + word`. It starts at 1.
    static constexpr std::uint64_t check_factor = 0x9e3779b97f4a7c15;

    /// The adapter reads while the GPU writes, and knows by this that a record is whole.
    std::uint64_t check;
    std::uint64_t index;
    /// These are the site, blockIdx, threadIdx and a zero.
    std::array<std::uint32_t, 8> origin;
    std::array<std::uint64_t, most_values> values;
};

/// A launch is in one of these states, or else it runs and the state is its number.
namespace launch_state {
inline constexpr std::uint32_t finished = 0;
inline constexpr std::uint32_t queued = UINT32_MAX;
inline constexpr std::uint32_t runs_unnumbered = UINT32_MAX - 1;
}  // namespace launch_state

/// The GPU reads and writes this part of the host's memory directly, so the adapter sees it with no halt.
struct GpuVisibleMemory {
    /// Atomics on one word of the host's memory take turns, so a count that may run high is spread over several.
    static constexpr std::size_t count_parts = 16;

    std::array<LoggedThread, 16384> log;
    std::array<std::array<std::uint64_t, most_requests>, count_parts> lines_left_out;
    std::array<std::uint64_t, most_requests> matches_at_gates;
    /// This is 0 for a gate that has no breakpoint. For any other, the adapter changes it at each halt.
    std::array<std::uint32_t, most_sites> gate_halts;
    std::array<std::uint32_t, 256> launch_states;
    std::uint64_t log_count;
    /// Only these of the `monitoring` bits raise alarms.
    std::uint32_t monitoring;
    std::array<AlarmRecord, 64> alarms;
    TextureTable textures;
};

struct Allocation {
    AddressRange range;
    Word context;
    const void* owner;
    /// The program's buffers are numbered from 1 in the order in which it allocates them. Any other memory has 0.
    std::uint32_t number;
};

using SocketName = std::array<char, 16>;

struct SharedMemory {
    static constexpr std::uint32_t every_build = UINT32_MAX;

    GpuVisibleMemory gpu;

    // The adapter writes these.
    /// Only this process is debugged, so the helper does nothing in any other.
    std::int32_t program;
    /// Each name has a NUL before it and after it.
    SocketName build_socket;
    SocketName patch_socket;
    std::uint32_t latest_request;
    bool has_requests;
    /// These say which kinds of request there are.
    bool wants_gates;
    bool wants_monitors;
    bool has_breakpoints;
    bool needs_launch_numbers;
    /// The debugger has a breakpoint on `halting_function`.
    bool can_halt;
    /// Each launch starts with these.
    std::array<std::int32_t, most_requests> lines_allowed;
    std::uint64_t log_count_read;
    /// A watch that names a buffer counts its start from that buffer's.
    std::array<Watch, most_watches> watches;

    // The helper writes these.
    bool has_started;
    /// While the helper halts for it, this build is about to be unloaded.
    std::uint32_t leaving_build;
    /// The driver keeps the pages of small buffers, so only this list shows that one has been freed.
    AddressSet freed;
    /// They are in the order of their starts.
    FixedList<Allocation, 16384> allocations;
    bool has_unlisted_textures;
    std::uint32_t buffers_allocated;
    /// So many had been allocated by the latest launch.
    std::uint32_t buffers_at_launch;
    /// These are the addresses of the states of the latest modules that were launched with monitors.
    std::array<std::uint64_t, 16> monitored_states;
    /// These `monitoring` bits say which monitors the latest launch has.
    std::uint32_t monitoring_of_launch;
    /// These kernels were launched with no monitors although some were wanted. Each name ends with a NUL.
    FixedList<char, 65536> unmonitored_kernels;
};

/// This gives the watches at their present addresses. One whose buffer does not exist now has no size.
inline std::array<Watch, most_watches> placed_watches_of(SharedMemory& memory) {
    std::array<Watch, most_watches> watches = memory.watches;
    for (Watch& watch : watches) {
        if (watch.buffer == 0) continue;
        const Allocation* const buffer = memory.allocations.find(
            [&watch](const Allocation& each) { return each.number == watch.buffer && watch.start < each.range.size; });
        watch.start += buffer != nullptr ? buffer->range.start : 0;
        if (buffer == nullptr) watch.size = 0;
    }
    return watches;
}

/// This gives the watches as the GPU is to test them.
inline WatchTable watch_table_of(SharedMemory& memory) {
    const std::array<Watch, most_watches> watches = placed_watches_of(memory);
    WatchTable table = WatchTable::of(watches);
    if ((memory.gpu.monitoring & monitoring::reads) == 0 || memory.gpu.textures.longest_search == 0) return table;
    for (const Texture& texture : memory.gpu.textures.slots) {
        const auto is_read = [&texture](const Watch& watch) { return texture.is_read_under(watch); };
        if (texture.key != 0 && std::ranges::any_of(watches, is_read)) table.texture_filter |= 1U << (texture.key % 32);
    }
    return table;
}

/// Each probed module has one of these on the device, which the helper fills before a launch.
struct ModuleState {
    static constexpr const char* symbol = "gpu_dap_state";
    /// A logpoint with this many lines left has been removed.
    static constexpr std::int32_t logs_nothing = INT32_MIN;

    /// A launch on another stream may read the table while it is rewritten, so each range has a check.
    struct ReadableRange {
        static constexpr std::uint64_t check_factor = LoggedThread::check_factor;

        std::uint64_t start;
        std::uint64_t size;
        /// This is `start * check_factor + size`.
        std::uint64_t check;
    };
    /// The ranges come in the order of their starts. The driver copies so small a table without waiting for the GPU.
    struct Table {
        std::uint64_t count;
        std::array<ReadableRange, 2560> ranges;
    };

    /// This is the device's address of `GpuVisibleMemory`, or 0 before the helper has seen a launch.
    std::uint64_t host_memory;
    /// A thread's stack ends at this offset in its local memory.
    std::uint32_t stack_end;
    /// This is 0 if it is unknown.
    std::uint32_t launch;
    std::uint64_t first_texture_key;
    WatchTable watches;
    std::array<std::int32_t, most_requests> lines_left;
    Table readable;
};

/// The helper calls this function when probed code has loaded or is about to go, so that the adapter can set the gates.
inline constexpr const char* halting_function = "gpu_dap_code_changes";
/// The library's file ends in so many bytes, which hold the path of the shared memory.
inline constexpr std::size_t path_room = 64;
/// In a job's child the helper is part of the follower, and the debugger writes that path into this variable.
inline constexpr const char* invitation_variable = "gpu_dap_invitation";
struct PatchQuestion {
    std::uint32_t architecture;
    std::uint32_t wants_holds;
};

/// With no debugger there is no shared memory, and this variable of the environment names the socket for patches.
inline constexpr const char* patch_variable = "GPU_DAP_FENCES";

// The helper asks for a build over a socket. Each list of bytes has its size before it, in 8 bytes.
//   helper:   a BuildQuestion, the module's image, and the images of its objects
//   adapter:  the module's variables, each as a `VariableKind`, its name and a NUL
//   helper:   the address of each in 8 bytes, if it asks for a twin
//   adapter:  a BuildAnswer, and the cubin
struct BuildQuestion {
    /// A twin runs beside a module that is already loaded, and uses that one's variables.
    std::uint32_t wants_twin;
    std::uint32_t architecture;
    /// The code that runs now was built with all requests up to this one.
    std::uint32_t latest_request;
    std::uint32_t object_count;
};

enum class VariableKind : char { global = 'g', constant = 'c' };

/// A module with a recursion needs the program's limit on the stack times the factor, and the extra bytes.
struct StackGrowth {
    /// This is 0 for any other module.
    std::uint32_t factor;
    std::uint32_t extra;
};

struct BuildAnswer {
    /// This is the number of the build's first site, or 0 if the code that runs now is to stay.
    std::uint32_t build;
    std::uint32_t latest_request;
    /// These `monitoring` bits say which monitors the build has.
    std::uint32_t monitoring;
    StackGrowth stack_growth;
};

}  // namespace gpudap::backend::helper
