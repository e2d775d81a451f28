#include "debugger/values/device/device_rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "debugger/values/device/staged_object.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "expr/printer.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

using NodeKind = expr::Node::Kind;
using expr::Operator;

bool follows_pointer(const expr::Node& node) {
    return expr::is_dereference(node) || node.is(NodeKind::member, Operator::arrow);
}

bool follows_any_pointer(const expr::Node& root) {
    bool found = false;
    expr::for_each_node(root, [&found](const expr::Node& node) { found = found || follows_pointer(node); });
    return found;
}

// A function with no debug information can be called only under a cast, so the two must run together.
bool is_cast_call(const expr::Node& node) {
    return node.kind == NodeKind::cast && node.operands.back().kind == NodeKind::call;
}

}  // namespace

DeviceMemory::Rewrite::Position DeviceMemory::Rewrite::position_of_operand(const expr::Node& node, std::size_t index,
                                                                           Position own) {
    if (node.kind == NodeKind::group) return own;
    Position position{Use::value, own.precedes_address || follows_pointer(node), own.is_conditional};
    position.runs_with_parent = is_cast_call(node);
    if (node.operation == Operator::address_of || node.kind == NodeKind::type_query ||
        (own.use == Use::address && node.is(NodeKind::member, Operator::dot)))
        position.use = Use::address;
    if (index == 0 && expr::is_dereference(node)) position.use = Use::indexing;
    if (index == 0 && node.is(NodeKind::binary, Operator::repeat)) position.use = Use::repetition;

    const bool chooses = node.kind == NodeKind::conditional || node.is(NodeKind::binary, Operator::logical_and) ||
                         node.is(NodeKind::binary, Operator::logical_or);
    if (index > 0 && chooses) position.is_conditional = true;
    if (index == 0 && (chooses || node.is(NodeKind::binary, Operator::comma)) &&
        std::any_of(node.operands.begin() + 1, node.operands.end(), follows_any_pointer))
        position.precedes_address = true;
    return position;
}

Task<std::string> DeviceMemory::Rewrite::print(const expr::Node& node, Position position) {
    // The operand of `sizeof` is not evaluated, and looking up its address would run it.
    if (node.kind == NodeKind::type_query && expr::assigns_or_calls(tree_.text(node)))
        co_return std::string(tree_.text(node));
    std::vector<std::string> operands;
    for (const expr::Node& operand : node.operands) {
        std::string text = co_await print(operand, position_of_operand(node, operands.size(), position));
        operands.push_back(std::move(text));
    }
    std::string text = expr::print_node(tree_, node, operands);
    if (position.precedes_address && !position.runs_with_parent) {
        const bool runs_first = co_await must_run_first(node);
        if (runs_first) co_return co_await run_first(node, std::move(text), position);
    }
    if (expr::is_dereference(node)) co_return co_await redirected(std::move(text), position.use);
    if (node.is(NodeKind::binary, Operator::repeat) && staged::is_place(operands[0]))
        co_return memory_.copy_if_on_device(context_, text);
    // A member's address is known without reading it, and a copy has no address.
    if (node.kind != NodeKind::member || position.use == Use::address) co_return text;

    std::string object = operands[0];
    if (node.operation == Operator::arrow) {
        const std::string pointee = "*(" + object + ")";
        object = co_await redirected(pointee, Use::value);
        if (object == pointee) co_return text;
    }
    co_return fmt::format("{}.{}", memory_.copy_if_on_device(context_, object), tree_.text(node.word));
}

Task<std::string> DeviceMemory::Rewrite::redirected(std::string object, Use use) {
    const std::string place = co_await memory_.place_of(context_, object, use);
    changed_ = changed_ || place != object;
    const bool is_loaded = staged::is_place(place) && use != Use::repetition;
    co_return is_loaded ? memory_.copy_if_on_device(context_, place) : place;
}

Task<bool> DeviceMemory::Rewrite::must_run_first(const expr::Node& node) {
    const bool may_act = node.kind == NodeKind::assignment || node.kind == NodeKind::call || is_cast_call(node) ||
                         node.operation == Operator::increment || node.operation == Operator::decrement;
    if (!may_act) co_return false;
    const std::string text(tree_.text(node));
    const Computable computable = co_await make_computable(memory_.selection_, context_, text);
    if (computable.effects != expr::Effects::assigns_or_calls) co_return false;
    // An iterator's operators need its address, which a kept result does not have.
    const std::vector<std::string> question{"ptype " + text};
    const std::vector<link::Reply> type = co_await memory_.selection_.read_console(context_.without_calls(), question);
    co_return !mi::trim(type[0].console).ends_with('}') || type[0].console.starts_with("type = enum");
}

Task<std::string> DeviceMemory::Rewrite::run_first(const expr::Node& node, std::string text, Position position) {
    if (position.is_conditional) {
        throw Error(ErrorId::unsupported,
                    fmt::format("gpu-dap cannot tell whether this reads device memory without running '{}', which "
                                "depends on a condition. Evaluate that part by itself first.",
                                tree_.text(node)));
    }
    const Computable computable = co_await make_computable(memory_.selection_, context_, std::move(text));
    const std::string result = fmt::format("$gpu_dap_result_{}", ++memory_.results_kept_);
    link::Request request{mi::commands::evaluate(fmt::format("{} = ({})", result, computable.text)),
                          link::Effect::write};
    const link::Reply reply = co_await memory_.selection_.act(context_, std::move(request));
    reply.require();
    changed_ = true;
    co_return result;
}

}  // namespace gpudap::debugger
