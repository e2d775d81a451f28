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

    /// This sets these traps, and then removes all others. A failure throws Error.
    Task<> keep_only(std::set<std::uint64_t> addresses);
    /// The debugger would otherwise take all breakpoints out at each halt, and put them back at the resume.
    void keep_in_code_at_halts();
    bool owns(mi::BreakpointNumber number) const;

    /// This finds where a breakpoint on the line would halt now. A failure throws Error.
    Task<std::set<std::uint64_t>> addresses_of(mi::SourceLine line);

private:
    link::Channel& channel_;
    std::map<std::uint64_t, mi::BreakpointNumber> numbers_;
    bool are_kept_in_code_ = false;
};

}  // namespace gpudap::debugger
