#pragma once

#include <string>

#include "debugger/values/values.hpp"

namespace gpudap::debugger {

/// This mends the output of a command such as `bt` or `info locals` that ran in a GPU frame, so that each variable has
/// the value that the editor's Locals show.
Task<std::string> correct_frame_listing(Values& values, Context context, std::string text);

}  // namespace gpudap::debugger
