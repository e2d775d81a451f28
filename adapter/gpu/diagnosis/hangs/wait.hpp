#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/threads/users_lines.hpp"

namespace gpudap::gpu {

/// The kinds that are likeliest to be the cause of a hang come first.
enum class WaitKind : std::uint8_t {
    at_work,
    endless_loop,
    poll,
    /// The barrier lies in memory, as an mbarrier does.
    phase_barrier,
    warp_mask,
    block_barrier,
    cluster_barrier,
    grid_barrier,
    /// The warp runs its other lanes meanwhile.
    branch_end,
};

/// A wait is what the lanes of one warp at one address are doing.
struct Wait {
    WaitKind kind = WaitKind::at_work;
    /// They count as at work only because their code could not be read.
    bool may_poll = false;
    Placement placement;
    /// All that follows was read in this thread.
    backend::GpuThread witness;
    /// A block's barrier has a number, and expects so many threads or with 0 all. A warp's has a mask.
    std::optional<std::uint64_t> barrier_number;
    std::uint64_t expected_threads = 0;
    std::optional<std::uint64_t> mask;
    /// A loop reads this address. The value is missing if a dump lacks it.
    std::optional<std::uint64_t> address;
    bool is_in_shared = false;
    std::optional<std::uint64_t> value;
    /// These registers change though the thread makes no progress. All of them may if this is missing.
    std::optional<std::vector<std::string>> changing_registers;
};

struct WaitingRun {
    backend::ThreadRun run;
    Wait wait;
};

}  // namespace gpudap::gpu
