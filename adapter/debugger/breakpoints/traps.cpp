#include "debugger/breakpoints/traps.hpp"

#include <algorithm>
#include <utility>

#include "debugger/breakpoints/breakpoint_setter.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {

Task<> Traps::keep_only(std::set<std::uint64_t> addresses) {
    for (const std::uint64_t address : addresses) {
        if (numbers_.contains(address)) continue;
        const link::Reply reply =
            co_await channel_.send(mi::commands::break_at_address(address, true), link::Effect::control);
        numbers_[address] = only_breakpoint(reply).number;
    }
    for (const auto& [address, number] : numbers_) {
        if (!addresses.contains(address)) channel_.post(mi::commands::break_delete(number), link::Effect::control);
    }
    std::erase_if(numbers_, [&addresses](const auto& trap) { return !addresses.contains(trap.first); });
}

void Traps::keep_in_code_at_halts() {
    if (!std::exchange(are_kept_in_code_, true))
        channel_.post(mi::commands::set("breakpoint always-inserted on"), link::Effect::unrecorded);
}

bool Traps::owns(mi::BreakpointNumber number) const {
    return std::ranges::any_of(numbers_, [number](const auto& trap) { return trap.second == number; });
}

Task<std::set<std::uint64_t>> Traps::addresses_of(mi::SourceLine line) {
    const link::Reply reply =
        co_await channel_.send(mi::commands::break_at_line(line.file, line.line, false), link::Effect::control);
    const mi::Breakpoint made = only_breakpoint(reply);
    channel_.post(mi::commands::break_delete(made.number), link::Effect::control);
    std::set<std::uint64_t> addresses;
    for (const mi::BreakpointLocation& location : made.locations) {
        if (location.address && location.source && location.source->line == line.line)
            addresses.insert(*location.address);
    }
    co_return addresses;
}

}  // namespace gpudap::debugger
