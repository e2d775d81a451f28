#include "gpu/search/formula.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "mi/text.hpp"

namespace gpudap::gpu {
namespace {

using Token = debugger::ExpressionToken;

/// Bounds the depth of the recursion.
constexpr std::size_t most_tokens = 256;

struct BinarySymbol {
    std::string_view text;
    Operator operation;
    int precedence;
};

constexpr std::array<BinarySymbol, 18> binary_symbols{{
    {"||", Operator::logical_or, 1},
    {"&&", Operator::logical_and, 2},
    {"|", Operator::bit_or, 3},
    {"^", Operator::bit_xor, 4},
    {"&", Operator::bit_and, 5},
    {"==", Operator::equal, 6},
    {"!=", Operator::not_equal, 6},
    {"<", Operator::less, 7},
    {"<=", Operator::at_most, 7},
    {">", Operator::greater, 7},
    {">=", Operator::at_least, 7},
    {"<<", Operator::shift_left, 8},
    {">>", Operator::shift_right, 8},
    {"+", Operator::add, 9},
    {"-", Operator::subtract, 9},
    {"*", Operator::multiply, 10},
    {"/", Operator::divide, 10},
    {"%", Operator::remainder, 10},
}};

bool ends_operand(const Token& token) {
    return token.kind != Token::Kind::punctuation || debugger::depth_change(token.text) < 0;
}

/// Splitting around one of these would give the wrong operands.
bool has_unknown_precedence(std::string_view text) {
    return is_one_of(text, {"?", ",", "@", "or", "and", "xor", "bitor", "bitand", "not_eq"});
}

/// The index of the bracket that closes the first token.
std::size_t end_of_group(std::span<const Token> tokens) {
    int depth = 0;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        depth += debugger::depth_change(tokens[index].text);
        if (depth == 0) return index;
    }
    return tokens.size();
}

std::optional<IntegerType> type_named(std::span<const Token> words) {
    IntegerType type;
    for (const Token& word : words) {
        if (!is_one_of(word.text, {"int", "unsigned", "long"})) return std::nullopt;
        type.is_signed = type.is_signed && word.text != "unsigned";
        type.is_long = type.is_long || word.text == "long";
    }
    return words.empty() ? std::nullopt : std::optional(type);
}

std::optional<Bounds> read_literal(std::string_view text) {
    const std::string_view digits = text.substr(0, text.find_last_not_of("uUlL") + 1);
    const std::string_view suffix = text.substr(digits.size());
    const int plain_base = digits.starts_with('0') ? 8 : 10;
    const auto number = mi::to_number<std::uint64_t>(digits, digits.starts_with("0x") ? 16 : plain_base);
    if (!number) return std::nullopt;
    const IntegerType type{.is_signed = suffix.find_first_of("uU") == std::string_view::npos,
                           .is_long = suffix.find_first_of("lL") != std::string_view::npos ||
                                      *number > std::numeric_limits<std::uint32_t>::max()};
    // Versions of gdb differ on the type of a literal that fits only an unsigned one.
    if (Wide{*number} > type.highest()) return std::nullopt;
    return Bounds{*number, *number, type};
}

}  // namespace

Formula::Formula(std::string_view condition) {
    const std::vector<Token> tokens = debugger::tokenize(condition.empty() ? "1" : condition);
    parse(tokens.size() <= most_tokens ? Tokens(tokens) : Tokens());
}

std::size_t Formula::add(Node node) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
}

std::size_t Formula::parse(Tokens tokens) {
    const BinarySymbol* loosest = nullptr;
    std::size_t position = 0;
    int depth = 0;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        depth += debugger::depth_change(tokens[index].text);
        if (depth != 0) continue;
        if (has_unknown_precedence(tokens[index].text)) return add({});
        const auto* const symbol = std::ranges::find(binary_symbols, tokens[index].text, &BinarySymbol::text);
        if (symbol == binary_symbols.end() || index == 0 || !ends_operand(tokens[index - 1])) continue;
        if (loosest != nullptr && symbol->precedence > loosest->precedence) continue;
        loosest = symbol;
        position = index;
    }
    if (loosest == nullptr) return parse_operand(tokens);
    const std::size_t left = parse(tokens.first(position));
    const std::size_t right = parse(tokens.subspan(position + 1));
    return add({Node::Kind::operation, loosest->operation, left, right});
}

std::size_t Formula::parse_operand(Tokens tokens) {
    if (tokens.empty()) return add({});
    const std::string_view first = tokens[0].text;
    if (is_one_of(first, {"!", "-", "~", "+"})) {
        // As 0 == x, 0 - x, -1 - x and 0 + x.
        const Wide constant = first == "~" ? -1 : 0;
        const Operator arithmetic = first == "+" ? Operator::add : Operator::subtract;
        const std::size_t left = add({.kind = Node::Kind::constant, .constant = {constant, constant}});
        const std::size_t right = parse_operand(tokens.subspan(1));
        return add({Node::Kind::operation, first == "!" ? Operator::equal : arithmetic, left, right});
    }
    if (first == "(") {
        const std::size_t close = end_of_group(tokens);
        if (close + 1 == tokens.size()) return parse(tokens.subspan(1, close - 1));
        const std::optional<IntegerType> type =
            close < tokens.size() ? type_named(tokens.subspan(1, close - 1)) : std::nullopt;
        if (!type) return add({});
        const std::size_t operand = parse_operand(tokens.subspan(close + 1));
        return add({.kind = Node::Kind::cast, .left = operand, .constant = {.type = *type}});
    }
    const std::optional<Bounds> literal = tokens.size() == 1 ? read_literal(first) : std::nullopt;
    return literal ? add({.kind = Node::Kind::constant, .constant = *literal}) : parse_name(tokens);
}

std::size_t Formula::parse_name(Tokens tokens) {
    std::string name;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const bool fits = index % 2 == 0 ? tokens[index].kind == Token::Kind::name : tokens[index].text == ".";
        if (!fits || tokens.size() % 2 == 0) return add({});
        name += tokens[index].text;
    }
    const auto index = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    if (index == names_.size()) names_.push_back(name);
    return add({.kind = Node::Kind::name, .left = index});
}

std::optional<Bounds> Formula::evaluate(std::size_t index, std::span<const std::optional<Bounds>> values) const {
    const Node& node = nodes_[index];
    switch (node.kind) {
        case Node::Kind::unknown: return std::nullopt;
        case Node::Kind::constant: return node.constant;
        case Node::Kind::name: return values[node.left];
        case Node::Kind::operation:
            return apply(node.operation, evaluate(node.left, values), evaluate(node.right, values));
        case Node::Kind::cast: break;
    }
    const std::optional<Bounds> operand = evaluate(node.left, values);
    return operand ? std::optional(convert(*operand, node.constant.type)) : std::nullopt;
}

Truth Formula::truth(std::span<const std::optional<Bounds>> values) const {
    return truth_of(evaluate(nodes_.size() - 1, values));
}

}  // namespace gpudap::gpu
