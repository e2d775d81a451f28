#pragma once

#include <span>
#include <string>

#include "expr/tree.hpp"

namespace gpudap::expr {

/// This writes one node, with the given text for each of its operands. Recordings find an answer by the text of its
/// command, so the spacing must never change.
std::string print_node(const Tree& tree, const Node& node, std::span<const std::string> operands);

}  // namespace gpudap::expr
