#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "link/channel.hpp"
#include "mi/frame.hpp"
#include "mi/ids.hpp"

namespace gpudap::debugger {

/// Traps are the adapter's own breakpoints, which the user never sees.
class Traps {
public:
    explicit Traps(link::Channel& channel) : channel_(channel) {}

    /// This sets and removes traps until only these are left. A failure throws Error.
    Task<> keep_only(std::set<std::uint64_t> addresses);
    bool owns(mi::BreakpointNumber number) const;

    /// This finds where a breakpoint on the line would halt now. A failure throws Error.
    Task<std::set<std::uint64_t>> addresses_of(mi::SourceLine line);

private:
    link::Channel& channel_;
    std::map<std::uint64_t, mi::BreakpointNumber> numbers_;
};

}  // namespace gpudap::debugger
