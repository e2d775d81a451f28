#include "debugger/values/containers/container_access.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "base/words.hpp"
#include "debugger/values/containers/container_layouts.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/forms.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"

namespace gpudap::debugger {
namespace {

/// In `m[6, 4]`, the comma that C++ sees parts two indices.
std::vector<std::string> split_indices(const std::string& text) {
    const expr::Tree tree = expr::parse(text);
    if (!tree.root) return {text};
    std::vector<std::string> indices;
    const expr::Node* node = &*tree.root;
    for (; node->is(expr::Node::Kind::binary, expr::Operator::comma); node = node->operands.data())
        indices.emplace(indices.begin(), tree.text(node->operands[1]));
    indices.emplace(indices.begin(), tree.text(*node));
    return indices;
}

bool asks_for_size(const expr::Tree& tree, const expr::Node& node) {
    return node.kind == expr::Node::Kind::call && node.operands.size() == 1 &&
           node.operands[0].kind == expr::Node::Kind::member && tree.text(node.operands[0].word) == "size";
}

Task<std::string> with_members(Selection& selection, Context context, const expr::Tree& tree, const expr::Node& node) {
    if (asks_for_size(tree, node)) {
        const expr::Node& member = node.operands[0];
        std::string object = co_await with_members(selection, context, tree, member.operands[0]);
        object = expr::as_operand(member.operation == expr::Operator::arrow ? "*" + expr::as_operand(object) : object);
        const std::optional<ContainerLayout> layout = co_await find_container_layout(selection, context, object);
        if (layout) co_return "(" + layout->size + ")";
    }
    std::vector<expr::Replacement> parts;
    for (const expr::Node& operand : node.operands) {
        std::string text = co_await with_members(selection, context, tree, operand);
        parts.push_back({{operand.span.begin - node.span.begin, operand.span.end - node.span.begin}, std::move(text)});
    }
    if (node.kind == expr::Node::Kind::subscript) {
        const std::string object = expr::as_operand(parts[0].text);
        const std::optional<ContainerLayout> layout = co_await find_container_layout(selection, context, object);
        if (layout) co_return layout->element_at(split_indices(parts[1].text));
    }
    co_return expr::substitute(tree.text(node), parts);
}

}  // namespace

bool refused_to_call(const link::Reply& reply) {
    return contains(reply.record.error_message(), "may-call-functions is off");
}

bool is_about_missing_call(std::string_view error) {
    constexpr std::array<std::string_view, 8> signs{"operator[]",
                                                    "cannot subscript something of type `array(",
                                                    "No symbol \"operator",
                                                    "may be inlined",
                                                    "may-call-functions is off",
                                                    "Couldn't find method",
                                                    "without a process to debug",
                                                    "target program to be active"};
    return std::ranges::any_of(signs,
                               [error](std::string_view sign) { return error.find(sign) != std::string_view::npos; });
}

std::string explain_for_gpu(std::string_view error) {
    return std::string(is_about_missing_call(error) ? no_calls_on_gpu : error);
}

bool may_reach_into_containers(const expr::Tree& tree) {
    bool found = false;
    const auto look = [&](const expr::Node& node) {
        found = found || node.kind == expr::Node::Kind::subscript || asks_for_size(tree, node);
    };
    if (tree.root) expr::for_each_node(*tree.root, look);
    return found;
}

bool computes_with_size(std::string_view expression) {
    const expr::Tree tree = expr::parse(expression);
    bool found = false;
    const auto look = [&](const expr::Node& node) {
        found = found || (&node != &tree.root->without_brackets() && asks_for_size(tree, node));
    };
    if (tree.root) expr::for_each_node(*tree.root, look);
    return found;
}

bool acts_beyond_containers(std::string_view expression) {
    const expr::Tree tree = expr::parse(expression);
    std::vector<expr::Replacement> brackets;
    const auto look = [&](const expr::Node& node) {
        if (asks_for_size(tree, node)) brackets.push_back({{node.operands[0].span.end, node.span.end}, ""});
    };
    if (tree.root) expr::for_each_node(*tree.root, look);
    std::ranges::sort(brackets, {}, [](const expr::Replacement& each) { return each.span.begin; });
    return acts_on_program(expr::substitute(expression, brackets));
}

Task<bool> is_container(Selection& selection, Context context, std::string object) {
    const std::optional<ContainerLayout> layout =
        co_await find_container_layout(selection, context, expr::as_operand(object));
    co_return layout.has_value();
}

Task<Computable> spell_out_calls(Selection& selection, Context context, std::string expression) {
    std::string reached = co_await reach_into_containers(selection, context, std::move(expression));
    co_await require_readable_shapes(selection, context, reached);
    co_return co_await make_computable(selection, context, std::move(reached));
}

Task<std::string> reach_into_containers(Selection& selection, Context context, std::string expression) {
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root) co_return expression;
    const std::string rewritten = co_await with_members(selection, context, tree, *tree.root);
    co_return rewritten == tree.text(*tree.root) ? expression : rewritten;
}

}  // namespace gpudap::debugger
