#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mi/breakpoint.hpp"

namespace gpudap::backend {

/// Tells which locations of a breakpoint to believe. Until its kernel has loaded, a breakpoint slides to the next line
/// that has host code.
class Locations {
public:
    virtual ~Locations() = default;

    /// Whether the debugger will move a breakpoint into a kernel when that loads.
    virtual bool binds_in_kernels() const = 0;
    /// Says why no breakpoint in this file's kernels can ever bind. The text is empty if one can.
    virtual std::string_view why_never_bound(std::string_view /*file*/) const { return {}; }

    /// Whether a breakpoint in this file that has slid into host code may halt the program there.
    virtual bool may_stop_astray(std::string_view file) const = 0;
    /// Whether this breakpoint may have slid to a place that cannot halt the program.
    virtual bool may_be_parked(const mi::Breakpoint& /*breakpoint*/) const { return false; }
    /// Is false for the locations that a breakpoint passes through before its kernel has loaded. `asked_line` is
    /// missing if the breakpoint may lie on any line.
    virtual bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                            bool program_started) const = 0;

    /// Gives a condition that the debugger can parse, but not test, in place of one that it may not parse. The text is
    /// empty if the condition needs no stand-in.
    virtual std::string stand_in_for(const std::string& /*condition*/) const { return {}; }
};

inline bool has_slid(const mi::BreakpointLocation& location, std::optional<int> asked_line) {
    return asked_line && location.source && location.source->line != *asked_line;
}

}  // namespace gpudap::backend
