#pragma once

#include <string>
#include <string_view>

#include "debugger/selection.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/tree.hpp"

namespace gpudap::debugger {

inline constexpr std::string_view no_calls_on_gpu =
    "That takes a call, as to an overloaded operator, and a GPU thread can make none. Name the members instead.";

/// This tells whether a command failed because it needed a call, in a context that forbids calls.
bool refused_to_call(const link::Reply& reply);
/// This tells whether the debugger's error is about a function that it lacks, or may not call.
bool is_about_missing_call(std::string_view error);
/// This puts plain words in place of such an error in a GPU thread, and keeps any other.
std::string explain_for_gpu(std::string_view error);

/// With no frame to ask, these two take any object for a container.
bool may_reach_into_containers(const expr::Tree& tree);
/// This tells whether the text assigns, or calls anything but maths and `size()`.
bool acts_beyond_containers(std::string_view expression);

Task<bool> is_container(Selection& selection, Context context, std::string object);

/// A container's `operator[]` is often not in the program, and cannot always be called where it is. This rewrites each
/// subscript and `size()` of a container whose layout is known to read its members. Other text stays as it is.
Task<std::string> reach_into_containers(Selection& selection, Context context, std::string expression);
/// This does that and spells out the maths, for text that is to be evaluated many times in the same function.
Task<Computable> spell_out_calls(Selection& selection, Context context, std::string expression);

/// This says whether a `size()` is only a part of the expression.
bool computes_with_size(std::string_view expression);

}  // namespace gpudap::debugger
