// These are random expressions with as few brackets as C++ allows, for property tests.
#pragma once

#include <fmt/format.h>

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "support/random.hpp"

namespace gpudap::test {

/// The levels are those of the C++ standard, and are kept apart from the parser's own table.
namespace level {
constexpr int comma = 0;
constexpr int assignment = 1;
constexpr int conditional = 2;
constexpr int unary = 14;
constexpr int postfix = 15;
}  // namespace level

struct Written {
    std::string text;
    /// The outline shows the structure, as in "(+ a (* b c))".
    std::string outline;
    int level = level::postfix;
    bool has_effects = false;

    std::string at_level(int lowest) const { return level >= lowest ? text : "(" + text + ")"; }
};

inline Written written_leaf(std::string_view text) {
    return {std::string(text), std::string(text)};
}

inline Written written_binary(std::string_view symbol, int at, const Written& left, const Written& right) {
    return {fmt::format("{} {} {}", left.at_level(at), symbol, right.at_level(at + 1)),
            fmt::format("({} {} {})", symbol, left.outline, right.outline), at, left.has_effects || right.has_effects};
}

inline Written random_binary(Random& random, const Written& left, const Written& right) {
    constexpr std::array<std::pair<std::string_view, int>, 27> operators{{
        {",", 0},  {"||", 3}, {"or", 3}, {"&&", 4}, {"|", 5},  {"^", 6},  {"xor", 6}, {"&", 7},   {"bitand", 7},
        {"==", 8}, {"!=", 8}, {"<", 9},  {"<=", 9}, {">", 9},  {">=", 9}, {"<<", 10}, {">>", 10}, {"+", 12},
        {"+", 12}, {"-", 12}, {"-", 12}, {"*", 13}, {"*", 13}, {"/", 13}, {"/", 13},  {"%", 13},  {"not_eq", 8},
    }};
    const auto& [symbol, at] = random.one_of(operators);
    return written_binary(symbol, at, left, right);
}

inline Written written_prefix(std::string_view symbol, const Written& operand) {
    return {fmt::format("{} {}", symbol, operand.at_level(level::unary)),
            fmt::format("({} {})", symbol, operand.outline), level::unary, operand.has_effects};
}

inline Written written_conditional(const Written& condition, const Written& if_true, const Written& if_false) {
    return {fmt::format("{} ? {} : {}", condition.at_level(level::conditional + 1), if_true.text,
                        if_false.at_level(level::conditional)),
            fmt::format("(? {} {} {})", condition.outline, if_true.outline, if_false.outline), level::conditional,
            condition.has_effects || if_true.has_effects || if_false.has_effects};
}

inline Written random_cast(Random& random, std::string_view type, const Written& operand) {
    const std::string outline = fmt::format("(cast {} {})", type, operand.outline);
    if (random.below(3) == 0)
        return {fmt::format("static_cast<{}>({})", type, operand.text), outline, level::postfix, operand.has_effects};
    return {fmt::format("({}){}", type, operand.at_level(level::unary)), outline, level::unary, operand.has_effects};
}

}  // namespace gpudap::test
