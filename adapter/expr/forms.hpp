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

/// This splits text whose outermost operator is a plain `=`.
std::optional<Sides> split_assignment(std::string_view text);
/// This splits text whose outermost operator is `@`.
std::optional<Sides> split_repeat(std::string_view text);

/// This puts the text in brackets, unless it is a name or a bracketed part with only members and subscripts after it.
std::string as_operand(std::string_view text);

/// This splits text such as `mask,b`, whose right side is one of the letters that name a format.
std::optional<Sides> split_format_suffix(std::string_view text);

/// This turns `p,N` and `p,[N]` into `p[0]@N`, and leaves all other text as it is.
std::string expand_count_suffix(std::string_view text);

/// This tells whether the node itself reads through a pointer or indexes an array. A `->` is a `member`, and does not
/// count.
bool is_dereference(const Node& node);

/// This tells whether a second operand follows the first word, as in `info locals` and `x/4f p`. Such a line is no
/// expression, whatever its names mean.
bool starts_with_two_operands(std::string_view line);

/// This tells whether text that follows a word begins an expression of its own. `*p` does, but `* p` multiplies the
/// word.
bool starts_new_operand(std::string_view text);

}  // namespace gpudap::expr
