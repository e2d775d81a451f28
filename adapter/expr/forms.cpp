#include "expr/forms.hpp"

#include <fmt/format.h>

#include <vector>

#include "base/words.hpp"
#include "expr/effects.hpp"
#include "expr/parser.hpp"

namespace gpudap::expr {
namespace {

std::optional<Sides> split_root(std::string_view text, Node::Kind kind, Operator operation) {
    const Tree tree = parse(text);
    if (!tree.root || !tree.root->is(kind, operation)) return std::nullopt;
    return Sides{std::string(tree.text(tree.root->operands[0])), std::string(tree.text(tree.root->operands[1]))};
}

bool needs_no_brackets(const Tree& tree, const Node& node) {
    switch (node.kind) {
        case Node::Kind::member:
        case Node::Kind::subscript: return needs_no_brackets(tree, node.operands[0]);
        case Node::Kind::name: return tree.text(node).find_first_of("'<") == std::string_view::npos;
        default: return node.kind == Node::Kind::group || node.kind == Node::Kind::debugger_variable;
    }
}

/// This tells whether the text can be either side of a count suffix.
bool is_one_inert_expression(std::string_view text) {
    const Tree tree = parse(text);
    return tree.root && tree.root->operation != Operator::comma && effects_of(tree) != Effects::assigns_or_calls;
}

/// `p,[N]` is no C++, so the parser stops at its `[`.
std::optional<Sides> split_bracketed_count(std::string_view text) {
    const Tree tree = parse(text);
    if (tree.root) return std::nullopt;
    const std::vector<Token> before = tokenize(text.substr(0, tree.error.offset));
    const std::string_view after = text.substr(tree.error.offset);
    const std::size_t closer = after.find_last_not_of(' ');
    if (before.size() < 2 || before.back().text != "," || !after.starts_with('[') || after[closer] != ']')
        return std::nullopt;
    const Span pointer{before.front().span.begin, before[before.size() - 2].span.end};
    return Sides{std::string(pointer.in(text)), fmt::format("({})", after.substr(1, closer - 1))};
}

std::optional<Sides> split_count(std::string_view text) {
    std::optional<Sides> sides = split_root(text, Node::Kind::binary, Operator::comma);
    if (!sides) return split_bracketed_count(text);
    const Tree count = parse(sides->right);
    if (!count.root || !count.root->operands.empty()) sides.reset();
    return sides;
}

}  // namespace

std::optional<Sides> split_assignment(std::string_view text) {
    return split_root(text, Node::Kind::assignment, Operator::none);
}

std::optional<Sides> split_repeat(std::string_view text) {
    return split_root(text, Node::Kind::binary, Operator::repeat);
}

std::string as_operand(std::string_view text) {
    const Tree tree = parse(text);
    return tree.root && needs_no_brackets(tree, *tree.root) ? tree.source : fmt::format("({})", text);
}

std::optional<Sides> split_format_suffix(std::string_view text) {
    const std::vector<Token> tokens = tokenize(text);
    const std::size_t count = tokens.size();
    if (count < 3 || tokens[count - 2].text != "," || !is_one_of(tokens.back().text, {"x", "h", "b", "o", "d"}))
        return std::nullopt;
    return Sides{std::string(text.substr(0, tokens[count - 3].span.end)), std::string(tokens.back().text)};
}

std::string expand_count_suffix(std::string_view text) {
    const std::optional<Sides> sides = split_count(text);
    if (!sides || !is_one_inert_expression(sides->left) || !is_one_inert_expression(sides->right))
        return std::string(text);
    return fmt::format("{}[0]@{}", as_operand(sides->left), sides->right);
}

bool is_dereference(const Node& node) {
    return node.kind == Node::Kind::subscript || node.kind == Node::Kind::object_at ||
           node.is(Node::Kind::prefix, Operator::dereference);
}

bool starts_with_two_operands(std::string_view line) {
    const std::vector<Token> tokens = tokenize(line);
    const auto is_operand = [&tokens](std::size_t at) {
        return at < tokens.size() && (tokens[at].kind != Token::Kind::symbol || tokens[at].text == "::");
    };
    return is_operand(1) || (is_operand(2) && is_operand(3) && tokens[1].text == "/");
}

bool starts_new_operand(std::string_view text) {
    const std::vector<Token> tokens = tokenize(text);
    if (tokens.empty()) return false;
    const Token& first = tokens[0];
    if (first.kind != Token::Kind::symbol || is_one_of(first.text, {"(", "::", "!", "~"})) return true;
    return is_one_of(first.text, {"*", "&", "-"}) && !text.substr(first.span.end).starts_with(' ');
}

}  // namespace gpudap::expr
