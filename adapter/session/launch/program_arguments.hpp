// Tells the program's own arguments from the redirections among them.
#pragma once

#include <string>
#include <vector>

#include "debugger/run/target.hpp"

namespace gpudap::session {

/// Finds the redirections in the list form of `args`, whose other items stay whole. An item that may have been meant
/// as one, and is not taken for one, adds a sentence to `warnings`.
std::vector<debugger::ProgramArgument> find_redirections(const std::vector<std::string>& items,
                                                         std::vector<std::string>& warnings);

/// Spells each redirection as any POSIX shell takes it. Throws json::InvalidField, which names `key`, for one that
/// is incomplete or is not supported.
std::vector<debugger::ProgramArgument> settle_redirections(const std::vector<debugger::ProgramArgument>& words,
                                                           const std::string& key);

}  // namespace gpudap::session
