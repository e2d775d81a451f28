#pragma once

#include <cstdint>
#include <set>

#include "gpu/search/code_map.hpp"

namespace gpudap::gpu {

/// While it resumes warps that have trapped, the driver lifts all traps for a moment. A multiprocessor that has room
/// runs new blocks from start to end meanwhile, unseen. So while blocks that matter have yet to start, the trap is
/// moved at each resume to where new blocks pile up and leave no room. That cannot fill the room of warps that exit
/// early.
class MovingTrap {
public:
    /// No resident block matters, so the trap need only catch new ones. It climbs the kernel's first instructions
    /// against their order, which lets one round of blocks by at each resume.
    void catch_new_blocks(const FunctionFlow& kernel, std::uint64_t line);
    /// Warps rest at the line. The trap goes just before it, and must come back at the next resume.
    void step_back(const FunctionFlow& function, std::uint64_t line) { addresses_ = function.ways_to(line); }
    /// Warps rest at the line, and the trap cannot go before it. So it stays, while a second one catches the new
    /// blocks.
    void stay_and_catch_new_blocks(const FunctionFlow& kernel, std::uint64_t line);
    void return_to_line() { *this = {}; }

    /// The set is empty while the trap is the line's own.
    const std::set<std::uint64_t>& addresses() const { return addresses_; }
    /// This is the kernel of the second trap, while there is one.
    const FunctionFlow* stays_for() const { return stays_for_; }

private:
    std::set<std::uint64_t> addresses_;
    const FunctionFlow* stays_for_ = nullptr;
};

}  // namespace gpudap::gpu
