// A GPU's compiler first lowers C++ to C, and its debug information keeps the names that it made up on the way.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpudap::backend {

/// In a namespace, a GPU's variable is known only by its symbol. Any other name stays as it is.
std::string readable_variable_name(const std::string& symbol);

/// A base class becomes a member, which the debugger does not search for inherited ones. For such a member's name,
/// this gives the class, as in "shapes::Polygon<4>".
std::optional<std::string> base_class_behind(std::string_view member);

/// This demangles a name, or outlines one that is too long for that. It leaves out the namespace around a static
/// function.
std::string whole_function_name(std::string_view function);

/// Compilers make up locals for a range-based `for`, a lambda, `assert` and a launch.
bool is_generated_local(std::string_view name);

}  // namespace gpudap::backend
