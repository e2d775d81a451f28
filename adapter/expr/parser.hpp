#pragma once

#include <span>
#include <string>
#include <string_view>

#include "expr/tree.hpp"

namespace gpudap::expr {

/// This parses C++ as gdb takes it, with its `@`, `$name`, `{type}address`, `{a, b}` and `'file'::name`. Any text is
/// safe to pass. A caller that has asked the debugger about a tree's `possible_types` passes the real ones as
/// `type_names`.
Tree parse(std::string_view text, std::span<const std::string> type_names = {});

}  // namespace gpudap::expr
