#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "debugger/run/target.hpp"

namespace gpudap::session {

bool is_redirection(std::string_view word);

/// Splits a command line at its spaces and undoes its quoting, as a POSIX shell would, but expands nothing.
/// Gives nothing if a quote is left open.
std::optional<std::vector<debugger::ProgramArgument>> split_shell_words(std::string_view line);

}  // namespace gpudap::session
