#include "expr/operators.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/words.hpp"

namespace gpudap::expr {
namespace {

constexpr std::array<BinaryOperator, 21> binary_operators{{
    {"||", Operator::logical_or, 1},  {"&&", Operator::logical_and, 2}, {"|", Operator::bit_or, 3},
    {"^", Operator::bit_xor, 4},      {"&", Operator::bit_and, 5},      {"==", Operator::equal, 6},
    {"!=", Operator::not_equal, 6},   {"<", Operator::less, 7},         {"<=", Operator::at_most, 7},
    {">", Operator::greater, 7},      {">=", Operator::at_least, 7},    {"<<", Operator::shift_left, 8},
    {">>", Operator::shift_right, 8}, {"@", Operator::repeat, 9},       {"+", Operator::add, 10},
    {"-", Operator::subtract, 10},    {"*", Operator::multiply, 11},    {"/", Operator::divide, 11},
    {"%", Operator::remainder, 11},   {".*", Operator::dot_star, 12},   {"->*", Operator::arrow_star, 12},
}};

using PrefixOperator = std::pair<std::string_view, Operator>;
constexpr std::array<PrefixOperator, 8> prefix_operators{{
    {"+", Operator::plus},
    {"-", Operator::negate},
    {"!", Operator::logical_not},
    {"~", Operator::complement},
    {"*", Operator::dereference},
    {"&", Operator::address_of},
    {"++", Operator::increment},
    {"--", Operator::decrement},
}};

}  // namespace

std::optional<BinaryOperator> binary_operator(std::string_view symbol) {
    const auto* const found = std::ranges::find(binary_operators, symbol, &BinaryOperator::symbol);
    return found == binary_operators.end() ? std::nullopt : std::optional(*found);
}

std::optional<Operator> prefix_operator(std::string_view symbol) {
    const auto* const found = std::ranges::find(prefix_operators, symbol, &PrefixOperator::first);
    return found == prefix_operators.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Operator> assignment_operator(std::string_view symbol) {
    if (!is_one_of(symbol, {"=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "^=", "|="})) return std::nullopt;
    return binary_operator(symbol.substr(0, symbol.size() - 1)).value_or(BinaryOperator()).operation;
}

}  // namespace gpudap::expr
