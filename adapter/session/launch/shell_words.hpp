#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "debugger/run/target.hpp"

namespace gpudap::session {

/// Gives the redirection operator that the text starts with, such as `>>` or `2>&`, or else empty text.
std::string_view leading_operator(std::string_view text);

/// Splits a command line into words and redirection operators, and undoes its quoting, as a shell would. It expands
/// nothing, and gives nothing if a quote is left open.
std::optional<std::vector<debugger::ProgramArgument>> split_shell_words(std::string_view line);

}  // namespace gpudap::session
