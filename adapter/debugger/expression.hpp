// What can be told of a C++ expression from its text alone.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpudap::debugger {

struct ExpressionToken {
    enum class Kind : std::uint8_t { name, literal, punctuation };

    Kind kind = Kind::punctuation;
    /// A view of the expression.
    std::string_view text;
};

std::vector<ExpressionToken> tokenize(std::string_view expression);

/// Whether it assigns, increments or calls. An overloaded operator is a call that this cannot see.
bool may_have_side_effects(std::string_view expression);

}  // namespace gpudap::debugger
