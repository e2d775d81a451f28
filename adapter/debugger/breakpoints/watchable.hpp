#pragma once

#include <string>

#include "debugger/debugger.hpp"

namespace gpudap::debugger {

/// An expression for the memory that `path` names in this frame, for a data breakpoint to watch.
/// Throws Error, which says why, if that memory cannot be watched.
Task<std::string> watchable_expression(Debugger& debugger, Context context, std::string path);

}  // namespace gpudap::debugger
