// What can be told of a C++ expression from its text alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/words.hpp"

namespace gpudap::debugger {

struct ExpressionToken {
    enum class Kind : std::uint8_t { name, literal, punctuation };

    Kind kind = Kind::punctuation;
    /// A view of the expression.
    std::string_view text;
};

std::vector<ExpressionToken> tokenize(std::string_view expression);

/// 1 for an opening bracket of any kind, and -1 for a closing one.
int depth_change(std::string_view token);
/// An increment counts.
bool is_assignment(const ExpressionToken& token);
/// Whether it assigns, increments or calls. An overloaded operator is a call that this cannot see.
bool may_have_side_effects(std::string_view expression);

/// The expression in a form that `.`, `->` or `[` can follow: in brackets, unless it needs none.
std::string as_operand(const std::string& expression);

/// The two sides of the first such operator that is in no brackets. Nothing if a comma binds more loosely.
std::optional<std::pair<std::string, std::string>> split_at(std::string_view expression, std::string_view symbol);
/// Turns `p,N` and `p,[N]` into `p[0]@N`, and leaves all else as it is.
std::string expand_count_suffix(const std::string& expression);

/// How long the bracketed part is that `text` starts with.
std::size_t size_of_group(std::string_view text);

}  // namespace gpudap::debugger
