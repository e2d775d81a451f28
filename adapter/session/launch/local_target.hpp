// Checks a target on this machine before a debugger is started for it. Errors name the key to change.
#pragma once

#include <string>

#include "backend/discovery.hpp"
#include "debugger/run/target.hpp"

namespace gpudap::session {

/// With the target's environment in force.
backend::SearchPlaces search_places(const debugger::Target& target);
/// Relative to the target's folder, or to where the adapter runs.
std::string resolve_path(const std::string& path, const debugger::Target& target);
/// The same, but a bare name that is not in the folder is looked up on PATH.
std::string resolve_executable(const std::string& name, const debugger::Target& target);
/// Throws Error.
std::string read_named_file(const std::string& path, std::string_view key);

/// Makes its paths absolute, and gives the kind that decides on the debugger. Throws Error.
backend::FileKind resolve_target(debugger::Target& target);

}  // namespace gpudap::session
