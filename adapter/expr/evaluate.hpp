#pragma once

#include <functional>
#include <optional>
#include <string>

#include "expr/tree.hpp"
#include "expr/value.hpp"

namespace gpudap::expr {

/// A lookup gives the value of a path such as "n" or "threadIdx.x", if it knows it.
using Lookup = std::function<std::optional<Value>(const std::string& path)>;

/// This computes the node as a C++20 compiler would. There is no value if the behaviour is undefined, or if the result
/// needs an unknown name, memory, a call or an assignment.
std::optional<Value> evaluate(const Tree& tree, const Node& node, const Lookup& lookup);

/// This finds the type that the node has for all values of its names, including those for which it is undefined.
std::optional<Type> type_of(const Tree& tree, const Node& node, const Lookup& lookup);

}  // namespace gpudap::expr
