#include "debugger/values/container_access.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "debugger/values/maths_calls.hpp"
#include "expr/forms.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// Each text has `{0}` for the container.
struct ContainerLayout {
    std::string_view elements;
    std::string_view size;
};

constexpr std::array<ContainerLayout, 4> container_layouts{
    {{"{0}._M_impl._M_start", "(unsigned long)({0}._M_impl._M_finish - {0}._M_impl._M_start)"},
     {"{0}._M_dataplus._M_p", "{0}._M_string_length"},
     {"{0}._M_elems", "sizeof({0}._M_elems) / sizeof({0}._M_elems[0])"},
     {"{0}.__elems_", "sizeof({0}.__elems_) / sizeof({0}.__elems_[0])"}}};

// Only types are asked about, because the object may lie behind a pointer that is null just now. The start of a
// vector<bool> is no pointer, so it fails here, as it should.
Task<const ContainerLayout*> layout_of(Selection& selection, Context context, std::string object) {
    const Computable computable = co_await make_computable(selection, context, std::move(object));
    if (computable.effects == expr::Effects::assigns_or_calls) co_return nullptr;
    std::vector<mi::Command> sizes;
    sizes.reserve(container_layouts.size());
    for (const ContainerLayout& layout : container_layouts) {
        const std::string elements = fmt::format(fmt::runtime(layout.elements), computable.text);
        sizes.push_back(mi::commands::evaluate(fmt::format("sizeof({}[0])", elements)));
    }
    const std::vector<link::Reply> replies = co_await selection.read(context.without_calls(), std::move(sizes));
    for (std::size_t index = 0; index < replies.size(); ++index) {
        if (!replies[index].failed()) co_return &container_layouts.at(index);
    }
    co_return nullptr;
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
        const ContainerLayout* const layout = co_await layout_of(selection, context, object);
        if (layout != nullptr) co_return "(" + fmt::format(fmt::runtime(layout->size), object) + ")";
    }
    std::vector<expr::Replacement> parts;
    for (const expr::Node& operand : node.operands) {
        std::string text = co_await with_members(selection, context, tree, operand);
        parts.push_back({{operand.span.begin - node.span.begin, operand.span.end - node.span.begin}, std::move(text)});
    }
    if (node.kind == expr::Node::Kind::subscript) {
        const std::string object = expr::as_operand(parts[0].text);
        const ContainerLayout* const layout = co_await layout_of(selection, context, object);
        if (layout != nullptr) parts[0].text = fmt::format(fmt::runtime(layout->elements), object);
    }
    co_return expr::substitute(tree.text(node), parts);
}

}  // namespace

bool is_about_missing_call(std::string_view error) {
    constexpr std::array<std::string_view, 7> signs{"operator[]",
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
    const ContainerLayout* const layout = co_await layout_of(selection, context, expr::as_operand(object));
    co_return layout != nullptr;
}

Task<Computable> spell_out_calls(Selection& selection, Context context, std::string expression) {
    std::string reached = co_await reach_into_containers(selection, context, std::move(expression));
    co_return co_await make_computable(selection, context, std::move(reached));
}

Task<std::string> reach_into_containers(Selection& selection, Context context, std::string expression) {
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root) co_return expression;
    const std::string rewritten = co_await with_members(selection, context, tree, *tree.root);
    co_return rewritten == tree.text(*tree.root) ? expression : rewritten;
}

}  // namespace gpudap::debugger
