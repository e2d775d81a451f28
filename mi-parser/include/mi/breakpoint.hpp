#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mi/frame.hpp"
#include "mi/ids.hpp"
#include "mi/value.hpp"

namespace gpudap::mi {

struct BreakpointLocation {
    enum class State : std::uint8_t { enabled, disabled, invalid_condition };

    /// This state does not depend on that of the location's breakpoint.
    State state = State::enabled;
    /// A pending location has no address.
    std::optional<std::uint64_t> address;
    std::string function;
    std::optional<SourceLine> source;
    /// The number reads as "1.2". It is empty if the breakpoint has no other location.
    std::string number;
    /// The location is in the procedure linkage table, which leads to the function itself.
    bool is_in_linkers_stub = false;
};

struct Breakpoint {
    BreakpointNumber number{};
    std::string type;
    bool enabled = true;
    bool temporary = false;
    std::string condition;
    std::uint64_t hits = 0;
    std::string original_location;
    /// The list is the same in every MI version, whether the debugger gave one location or many.
    std::vector<BreakpointLocation> locations;
    std::vector<std::string> commands;
};

/// Reads the breakpoints in the results of a `-break-*` or `-catch-*` command, or of a `=breakpoint-*` record.
std::vector<Breakpoint> read_breakpoints(const Value& results);

}  // namespace gpudap::mi
