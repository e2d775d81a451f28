// These functions follow a register back through the instructions that have made its value.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "debugger/code/code_paths.hpp"

namespace gpudap::debugger {

/// This tells whether a register holds now what it does when the instruction at this index runs.
using IsUnchanged = std::function<bool(const std::string& name, std::size_t index)>;

/// The expression is on the registers as they are when `reader` runs. The result has the same value, from registers
/// that are unchanged since. There is none if it cannot be computed from those.
std::optional<std::string> from_present_registers(const CodePaths& code, const std::string& expression,
                                                  std::size_t reader, const IsUnchanged& is_unchanged);

/// This looks through copies for the one instruction that made what the register holds when `reader` runs.
std::optional<std::size_t> origin_of(const CodePaths& code, std::string name, std::size_t reader);
/// This gives the number that the register always holds there, if it does.
std::optional<std::uint32_t> literal_in(const CodePaths& code, const std::string& name, std::size_t reader);

}  // namespace gpudap::debugger
