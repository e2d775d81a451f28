#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "backend/backend.hpp"
#include "debugger/code/entry_holds.hpp"
#include "debugger/stacks.hpp"

namespace gpudap::debugger {

/// This makes the blocks of a launch that have yet to start wait in its kernel's entry hold. They wait for ever, so
/// their traps must be in place until they are let go.
class HeldBlocks {
public:
    HeldBlocks(link::Channel& channel, Selection& selection, Stacks& stacks, EntryHolds& holds,
               const backend::Memory& memory)
        : channel_(channel), selection_(selection), stacks_(stacks), holds_(holds), memory_(memory) {}

    bool knows(std::int64_t launch) const { return launches_.contains(launch); }
    /// This looks for the hold of the thread's launch. Only a launch that has one, and no clusters, can be held.
    Task<> look_at(GpuThread resident);
    /// This tells whether the launch can be held, and may run the code at the address.
    Task<bool> may_reach(std::int64_t launch, std::uint64_t address);

    /// Each of these launches is held from that block on, and all others are let go.
    using Wanted = std::map<std::int64_t, backend::Dim3>;
    Task<> keep_only(Wanted wanted);
    void let_all_go();
    bool is_held(std::int64_t launch) const { return held_.contains(launch); }
    /// A held warp comes to one of these addresses.
    std::set<std::uint64_t> traps() const;

private:
    struct Launch {
        std::uint64_t entry = 0;
        std::uint64_t wait = 0;
        std::uint64_t words = 0;
        std::string module;
    };

    mi::Command command_to_hold(const Launch& launch, std::optional<backend::Dim3> first) const;

    link::Channel& channel_;
    Selection& selection_;
    Stacks& stacks_;
    EntryHolds& holds_;
    const backend::Memory& memory_;
    /// A launch with no hold has no `words`.
    std::map<std::int64_t, Launch> launches_;
    Wanted held_;
};

}  // namespace gpudap::debugger
