#include "mi/breakpoint.hpp"

namespace gpudap::mi {
namespace {

BreakpointLocation read_place(const Value& tuple) {
    return {.address = tuple["addr"].address(), .function = tuple["func"].text(), .source = read_source_line(tuple)};
}

BreakpointLocation read_location(const Value& tuple) {
    BreakpointLocation location = read_place(tuple);
    location.number = tuple["number"].text();
    location.is_in_linkers_stub = tuple["at"].text().find("@plt") != std::string::npos;
    const std::string enabled = tuple["enabled"].text();
    if (enabled.starts_with('n')) location.state = BreakpointLocation::State::disabled;
    // gdb 11 spells this "N*".
    if (enabled.starts_with('N')) location.state = BreakpointLocation::State::invalid_condition;
    return location;
}

Breakpoint read_breakpoint(const Value& tuple) {
    Breakpoint breakpoint{.number = BreakpointNumber{tuple["number"].number<int>().value_or(0)},
                          .type = tuple["type"].text(),
                          .enabled = tuple["enabled"].text() == "y",
                          .temporary = tuple["disp"].text() == "del",
                          .condition = tuple["cond"].text(),
                          .hits = tuple["times"].number<std::uint64_t>().value_or(0),
                          .original_location = tuple["original-location"].text(),
                          .locations = read_each(tuple["locations"], read_location),
                          .commands = read_each(tuple["script"], [](const Value& line) { return line.text(); })};
    if (tuple.has("addr") && tuple["addr"].text() != "<MULTIPLE>") breakpoint.locations.push_back(read_place(tuple));
    return breakpoint;
}

}  // namespace

std::vector<Breakpoint> read_breakpoints(const Value& results) {
    const Value* table = results.find("BreakpointTable");
    std::vector<Breakpoint> breakpoints;
    for (const Field& field : (table != nullptr ? (*table)["body"] : results).fields()) {
        if (field.name == "bkpt") {
            breakpoints.push_back(read_breakpoint(field.value));
        } else if (field.name.ends_with("wpt")) {
            const BreakpointNumber number{field.value["number"].number<int>().value_or(0)};
            breakpoints.push_back({.number = number, .type = "watchpoint"});
        } else if (field.name.empty() && !breakpoints.empty()) {
            // mi2 puts the locations after their breakpoint, not inside it.
            breakpoints.back().locations.push_back(read_location(field.value));
        }
    }
    return breakpoints;
}

}  // namespace gpudap::mi
