// These functions recognise and build the forms of expression that the adapter treats specially.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "expr/tree.hpp"

namespace gpudap::expr {

struct Sides {
    std::string left;
    std::string right;
};

/// Splits text whose outermost operator is a plain `=`.
std::optional<Sides> split_assignment(std::string_view text);
/// Splits text whose outermost operator is `@`.
std::optional<Sides> split_repeat(std::string_view text);

/// Puts the text in brackets, unless it is a name or a bracketed part with only members and subscripts after it.
std::string as_operand(std::string_view text);

/// Turns `p,N` and `p,[N]` into `p[0]@N`, and leaves all other text as it is.
std::string expand_count_suffix(std::string_view text);

/// Tells whether the node itself reads through a pointer or indexes an array. A `->` is a `member`, and does not count.
bool is_dereference(const Node& node);

/// Tells whether a second operand follows the first word, as in `info locals` and `x/4f p`. Such a line is no
/// expression, whatever its names mean.
bool starts_with_two_operands(std::string_view line);

/// Tells whether text that follows a word begins an expression of its own. `*p` does, but `* p` multiplies the word.
bool starts_new_operand(std::string_view text);

}  // namespace gpudap::expr
