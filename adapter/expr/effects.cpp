#include "expr/effects.hpp"

#include <algorithm>

#include "expr/parser.hpp"

namespace gpudap::expr {
namespace {

/// The debugger runs this function of its own even while calls are forbidden.
constexpr std::string_view shell_function = "$_shell";

bool is_write_token(const Token& token) {
    return token.text == "++" || token.text == "--" || assignment_operator(token.text).has_value();
}

/// The debugger's own functions, such as `$_streq`, only compute. `$_` and `$__` are values, which may point at code.
bool only_computes(const Tree& tree, const Node& callee) {
    const std::string_view name = tree.text(callee);
    return callee.kind == Node::Kind::debugger_variable && name.starts_with("$_") && name.size() > 3 &&
           name != shell_function;
}

/// The parser reads `f<1 + 2>(x)` as two comparisons, which nobody is likely to mean.
bool looks_like_template_call(const Tree& tree, const Node& node) {
    return node.is(Node::Kind::binary, Operator::greater) && node.operands[0].is(Node::Kind::binary, Operator::less) &&
           tree.text(node.operands[1]).starts_with('(');
}

Effects own_effects(const Tree& tree, const Node& node) {
    if (is_write(node)) return Effects::assigns_or_calls;
    if (node.kind == Node::Kind::call && !only_computes(tree, node.operands[0].without_brackets()))
        return Effects::assigns_or_calls;
    const bool may_call = node.kind == Node::Kind::cast_or_call || looks_like_template_call(tree, node);
    return may_call ? Effects::possible_call : Effects::none;
}

}  // namespace

bool is_write(const Node& node) {
    return node.kind == Node::Kind::assignment || node.operation == Operator::increment ||
           node.operation == Operator::decrement;
}

Effects effects_of(const Tree& tree, std::span<const Node* const> inert_calls) {
    if (!tree.root) return acts_without_calls(tree.source) ? Effects::assigns_or_calls : Effects::possible_call;
    Effects effects = Effects::none;
    for_each_node(*tree.root, [&](const Node& node) {
        if (std::ranges::count(inert_calls, &node) == 0) effects = std::max(effects, own_effects(tree, node));
    });
    return effects;
}

bool may_have_side_effects(std::string_view text) {
    return effects_of(parse(text)) != Effects::none;
}

bool assigns_or_calls(std::string_view text) {
    return effects_of(parse(text)) == Effects::assigns_or_calls;
}

bool acts_without_calls(std::string_view text) {
    return std::ranges::any_of(
        tokenize(text), [](const Token& token) { return is_write_token(token) || token.text == shell_function; });
}

std::optional<Span> first_write_to_program(const Tree& tree) {
    if (!tree.root) {
        const std::vector<Token> tokens = tokenize(tree.source);
        const auto found = std::ranges::find_if(tokens, is_write_token);
        return found == tokens.end() ? std::nullopt : std::optional(found->span);
    }
    std::optional<Span> first;
    for_each_node(*tree.root, [&first](const Node& node) {
        if (!is_write(node) || node.operands[0].without_brackets().kind == Node::Kind::debugger_variable) return;
        if (!first || node.word.begin < first->begin) first = node.word;
    });
    return first;
}

}  // namespace gpudap::expr
