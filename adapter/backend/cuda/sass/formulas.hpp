#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/cuda/sass/syntax.hpp"

namespace gpudap::backend::sass {

/// This is how many bytes one thread moves or computes.
std::uint64_t size_of_data(const Parts& parts);

/// If the instruction only moves one operand into its first, this finds that operand.
std::optional<std::string_view> moved_operand(const Parts& parts);

/// This is the number that the instruction loads, if it does nothing else.
std::optional<std::uint32_t> loaded_literal(const Parts& parts);

/// This gives expressions for the results of the integer arithmetic that addresses are made with: first for the
/// registers, and then for a carry. `sources` are the operands that the instruction reads.
std::vector<std::string> formulas_of(const Parts& parts, const std::vector<std::string_view>& sources);

}  // namespace gpudap::backend::sass
