#pragma once

#include <optional>
#include <string>

#include "debugger/debugger.hpp"

namespace gpudap::debugger {

/// This builds an expression by which a data breakpoint can watch the memory that `path` names in this frame. If that
/// memory cannot be watched, an Error says why. There is no result if the memory is the GPU's.
Task<std::optional<std::string>> watchable_expression(Debugger& debugger, Context context, std::string path);

}  // namespace gpudap::debugger
