#pragma once

#include <string>
#include <string_view>

#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// This tells whether the debugger's error is about a function that it lacks, or may not call.
bool is_about_missing_call(std::string_view error);

/// A container's `operator[]` is often not in the program, and cannot always be called where it is. This rewrites each
/// subscript and `size()` of libstdc++'s vector, string and array to read their members. Other text stays as it is.
Task<std::string> reach_into_containers(Selection& selection, Context context, std::string expression);

}  // namespace gpudap::debugger
