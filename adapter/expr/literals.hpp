#pragma once

#include <optional>
#include <string_view>

#include "expr/value.hpp"

namespace gpudap::expr {

/// This reads a number, a character, `true` or `false`. A malformed literal has no value, and neither has one whose
/// type `Type` lacks, such as a string or a `long double`.
std::optional<Value> read_literal(std::string_view text);

}  // namespace gpudap::expr
