#include "debugger/breakpoints/host_form.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "expr/parser.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

std::vector<const expr::Node*> dereferences_in(const expr::Node& whole) {
    std::vector<const expr::Node*> found;
    expr::for_each_node(whole, [&found](const expr::Node& node) {
        if (expr::is_dereference(node) || node.operation == expr::Operator::arrow) found.push_back(&node);
    });
    return found;
}

Task<bool> holds_its_elements(Selection& selection, Context context, std::string object) {
    const Computable computable = co_await spell_out_calls(selection, context, std::move(object));
    const std::vector<std::string> lines{"whatis " + computable.text};
    const std::vector<link::Reply> replies = co_await selection.read_console(context.without_calls(), lines);
    const std::string_view type = mi::trim(replies[0].console);
    if (type.ends_with(']') && type.find("(*") == std::string_view::npos) co_return true;
    co_return co_await is_container(selection, context, computable.text);
}

// A pointer that leads to the host's memory at one hit may lead to the device's at the next.
Task<bool> follows_pointer(Selection& selection, Context context, std::string expression) {
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root || !tree.possible_types.empty()) co_return true;
    const std::vector<const expr::Node*> dereferences = dereferences_in(*tree.root);
    for (const expr::Node* const node : dereferences) {
        if (node->kind != expr::Node::Kind::subscript) co_return true;
        const bool is_held = co_await holds_its_elements(selection, context, std::string(tree.text(node->operands[0])));
        if (!is_held) co_return true;
    }
    co_return false;
}

/// For `a && b && c`, the result is `a && b` and then `a`.
std::vector<std::string> leading_parts(std::string_view condition) {
    const expr::Tree tree = expr::parse(condition);
    std::vector<std::string> parts;
    const expr::Node* node = tree.root ? &tree.root->without_brackets() : nullptr;
    while (node != nullptr && node->is(expr::Node::Kind::binary, expr::Operator::logical_and)) {
        node = &node->operands[0].without_brackets();
        parts.emplace_back(tree.text(*node));
    }
    return parts;
}

Task<bool> may_read_device(Selection& selection, DeviceMemory& device_memory, Context context, std::string expression) {
    if (!device_memory.needs_redirect(context)) co_return false;
    const bool follows = co_await follows_pointer(selection, context, expression);
    if (follows) co_return true;
    // An array may itself be the device's.
    const std::string reached = co_await reach_into_containers(selection, context, std::move(expression));
    const std::string redirected = co_await device_memory.redirect(context, reached);
    co_return redirected != reached;
}

}  // namespace

bool makes_call(std::string_view condition) {
    return acts_beyond_containers(condition) && !expr::acts_without_calls(condition);
}

bool needs_host_form(std::string_view condition, bool has_device_pointers) {
    const expr::Tree tree = expr::parse(condition);
    if (!tree.root) return false;
    if (makes_call(condition) || has_maths(tree) || may_reach_into_containers(tree)) return true;
    return has_device_pointers && (!tree.possible_types.empty() || !dereferences_in(*tree.root).empty());
}

Task<HostForm> find_host_form(Selection& selection, DeviceMemory& device_memory, Context context,
                              std::string condition) {
    HostForm form;
    std::vector<std::string> parts = leading_parts(condition);
    // The adapter evaluates a leading part once more.
    std::erase_if(parts, acts_beyond_containers);
    // The debugger would halt at any breakpoint that its own call reached.
    if (!makes_call(condition)) parts.insert(parts.begin(), condition);
    for (const std::string& part : parts) {
        const bool may_read = co_await may_read_device(selection, device_memory, context, part);
        if (may_read) continue;
        const Computable computable = co_await spell_out_calls(selection, context, part);
        form.debuggers_part = computable.text;
        if (part == condition) co_return form;
        break;
    }
    form.adapters_text = co_await reach_into_containers(selection, context, std::move(condition));
    co_return form;
}

}  // namespace gpudap::debugger
