#pragma once

#include <map>
#include <string>

#include "debugger/run/target.hpp"

namespace gpudap::session {

/// Gives those of the target's variables that a local debugger gets too, so that its scripts can find their modules.
std::map<std::string, std::string> debugger_environment(const debugger::Target& target);

}  // namespace gpudap::session
