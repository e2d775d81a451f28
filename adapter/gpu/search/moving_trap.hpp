#pragma once

#include <cstdint>
#include <set>

#include "gpu/search/code_map.hpp"

namespace gpudap::gpu {

/// To take warps past the trap that they rest on, the driver lifts it for a moment. A multiprocessor that has room may
/// run new blocks from start to end meanwhile, unseen. So while blocks that matter have yet to start, the trap is moved
/// at each resume to where no warp rests, and is never lifted.
class MovingTrap {
public:
    /// No resident block matters, so the trap need only catch new ones. It climbs the kernel's first instructions
    /// against their order, which lets one round of blocks by at each resume.
    void catch_new_blocks(const FunctionFlow& kernel, std::uint64_t line);
    /// Warps rest at the line. The trap goes just before it, and must come back at the next resume.
    void step_back(const FunctionFlow& function, std::uint64_t line) { addresses_ = function.ways_to(line); }
    void return_to_line() { addresses_.clear(); }

    /// The set is empty while the trap is the line's own.
    const std::set<std::uint64_t>& addresses() const { return addresses_; }

private:
    std::set<std::uint64_t> addresses_;
};

}  // namespace gpudap::gpu
