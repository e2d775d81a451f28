#pragma once

#include <optional>
#include <string>

#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// In a GPU frame, the debugger finds no member that a class inherits. If `error` may mean that, this rewrites each
/// such member, of an object or of `this`, to go through the base classes. The result is missing if there is none.
Task<std::optional<std::string>> reach_into_bases(Selection& selection, Context context, std::string expression,
                                                  std::string error);

}  // namespace gpudap::debugger
