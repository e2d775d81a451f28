#include "gpu/buffers/element_condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/device_maths.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "expr/evaluate.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "gpu/buffers/maths_on_values.hpp"

namespace gpudap::gpu {
namespace {

using Outcome = std::optional<expr::Value>;
using NodeKind = expr::Node::Kind;

bool is_step(const expr::Node& node) {
    return node.kind == NodeKind::subscript || node.is(NodeKind::member, expr::Operator::dot);
}

bool is_cast(const expr::Tree& tree, const expr::Node& node) {
    return node.kind == NodeKind::cast || node.kind == NodeKind::functional_cast ||
           (node.kind == NodeKind::named_cast && tree.text(node.word) == "static_cast");
}

Outcome converted(const Outcome& value, expr::Type type) {
    return value ? convert(*value, type) : std::nullopt;
}

expr::Type type_of_field(const Field& field) {
    return field.type.first_number_in(std::string(field.type.scalar_size, '\0')).type;
}

}  // namespace

bool ElementCondition::varies(const expr::Node& node) const {
    bool found = false;
    expr::for_each_node(node, [&](const expr::Node& each) {
        found = found || (each.kind == NodeKind::name && (tree_.text(each) == "value" || tree_.text(each) == "index"));
    });
    return found;
}

void ElementCondition::refuse(const expr::Node& node, std::string_view reason) const {
    throw Error(ErrorId::invalid_request, fmt::format("'gpu find' cannot test '{}': {}.", tree_.text(node), reason));
}

Task<> ElementCondition::compile(std::string condition) {
    tree_ = expr::parse(condition);
    if (!tree_.root) throw Error(ErrorId::invalid_request, "The condition is not valid. " + tree_.error.message);
    const expr::Node& root = *tree_.root;
    if (!varies(root)) refuse(root, "it names neither 'value' nor 'index', so it is the same for every element");
    whole_ = co_await compile_node(root);
}

Task<ElementCondition::Term> ElementCondition::compile_node(const expr::Node& node) {
    if (!varies(node)) co_return co_await compile_constant(node);
    if (node.kind == NodeKind::group) co_return co_await compile_node(node.operands[0]);
    if (tree_.text(node) == "index")
        co_return Term{expr::Type::signed_long, [this] { return expr::Value{expr::Type::signed_long, index_}; }};
    if (node.kind == NodeKind::name || is_step(node)) co_return co_await compile_access(node);
    if (node.kind == NodeKind::call) co_return co_await compile_call(node);
    if (node.kind == NodeKind::assignment) refuse(node, "a condition may not assign. To compare, write '=='");
    if (is_cast(tree_, node)) {
        const std::optional<expr::Type> type = expr::type_named(tree_.text(node.operands[0]));
        if (!type) refuse(node, "only a cast to a number can take 'value' or 'index'");
        const Term operand = co_await compile_node(node.operands[1]);
        co_return Term{*type, [operand, type = *type] { return converted(operand.compute(), type); }};
    }
    if (node.is(NodeKind::binary, expr::Operator::comma)) refuse(node, "write each subscript in brackets of its own");
    if (node.kind != NodeKind::prefix && node.kind != NodeKind::binary && node.kind != NodeKind::conditional)
        refuse(node, "only arithmetic, members and subscripts can take 'value' or 'index'");
    std::vector<Term> operands;
    for (const expr::Node& operand : node.operands) {
        Term term = co_await compile_node(operand);
        operands.push_back(std::move(term));
    }
    co_return combine(node, std::move(operands));
}

ElementCondition::Term ElementCondition::combine(const expr::Node& node, std::vector<Term> operands) const {
    if (node.kind == NodeKind::conditional) {
        const expr::Type type = expr::common_type(operands[1].type, operands[2].type);
        return {type, [operands = std::move(operands), type] {
                    const Outcome choice = operands[0].compute();
                    return choice ? converted(operands[choice->is_true() ? 1 : 2].compute(), type) : std::nullopt;
                }};
    }
    const expr::Operator operation = node.operation;
    const std::optional<expr::Type> type = operands.size() == 1
                                               ? expr::result_type(operation, operands[0].type)
                                               : expr::result_type(operation, operands[0].type, operands[1].type);
    if (!type) refuse(node, "that operator does not take such operands here");
    return {*type, [operands = std::move(operands), operation]() -> Outcome {
                const Outcome left = operands[0].compute();
                if (!left) return std::nullopt;
                if (operands.size() == 1) return apply(operation, *left);
                if (operation == (left->is_true() ? expr::Operator::logical_or : expr::Operator::logical_and))
                    return convert(*left, expr::Type::boolean);
                const Outcome right = operands[1].compute();
                return right ? apply(operation, *left, *right, expr::Floats::may_overflow) : std::nullopt;
            }};
}

Task<ElementCondition::Term> ElementCondition::compile_constant(const expr::Node& node) {
    const std::string text(tree_.text(node));
    if (debugger::acts_beyond_containers(text)) refuse(node, "a condition may not assign, and calls only maths");
    Outcome known = expr::evaluate(tree_, node, [](const std::string& /*path*/) { return Outcome(); });
    if (!known) known = co_await read_constant(debugger_, context_, text);
    co_return Term{known->type, [known] { return known; }};
}

Task<ElementCondition::Term> ElementCondition::compile_call(const expr::Node& node) {
    const std::string_view name = tree_.text(node.operands[0]);
    std::optional<expr::MathsFunction> found = expr::standard_maths_function(name);
    if (!found) found = backend::device_maths_function(name);
    if (!found || found->arity() == 0)
        refuse(node, "of all functions, only the maths that a watch knows can be called");
    const expr::MathsFunction function = *found;
    if (function.takes > expr::MathsFunction::Takes::float16) refuse(node, "name the member '.x' or '.y' instead");
    if (function.arity() + 1 != node.operands.size()) refuse(node, "it has the wrong number of arguments");
    const Term first = co_await compile_node(node.operands[1]);
    Term second{.compute = [] { return expr::Value{}; }};
    if (function.arity() == 2) second = co_await compile_node(node.operands[2]);
    const Outcome of_zeros = call_maths(function, {first.type}, {second.type});
    co_return Term{of_zeros.value_or(expr::Value{}).type, [function, first, second] {
                       const Outcome a = first.compute();
                       const Outcome b = second.compute();
                       return a && b ? call_maths(function, *a, *b) : std::nullopt;
                   }};
}

Task<Field> ElementCondition::field_after(Elements elements, std::vector<const expr::Node*> steps,
                                          const expr::Node& whole) {
    std::string parts;
    for (const expr::Node* const step : steps) {
        if (step->kind == NodeKind::member) {
            parts += fmt::format(".{}", tree_.text(step->word));
        } else {
            if (varies(step->operands[1])) refuse(whole, "a subscript inside an element must be the same for all");
            const Term subscript = co_await compile_constant(step->operands[1]);
            if (expr::is_floating(subscript.type)) refuse(whole, "a subscript must be a whole number");
            parts += fmt::format("[{:#x}]", subscript.compute().value_or(expr::Value{}).integer);
        }
    }
    co_return co_await find_field(debugger_, context_, std::move(elements), parts, std::string(tree_.text(whole)));
}

// An access starts from `value` or from a buffer, and goes on through members and subscripts.
Task<ElementCondition::Term> ElementCondition::compile_access(const expr::Node& node) {
    std::vector<const expr::Node*> steps;
    const expr::Node* start = &node;
    for (; is_step(*start) && varies(*start); start = &start->operands[0].without_brackets())
        steps.insert(steps.begin(), start);
    if (!varies(*start)) co_return co_await compile_lookup(*start, std::move(steps));
    if (tree_.text(*start) != "value") refuse(node, "only 'value' and a buffer have members and subscripts");
    const Field field = co_await field_after(elements_, std::move(steps), node);
    co_return Term{type_of_field(field), [this, field] { return field.in(element_); }};
}

// An array of arrays takes a subscript for each dimension, or one flat index.
Task<ElementCondition::Term> ElementCondition::compile_lookup(const expr::Node& buffer,
                                                              std::vector<const expr::Node*> steps) {
    const expr::Node& whole = *steps.back();
    const Elements elements = co_await find_elements(debugger_, context_, std::string(tree_.text(buffer)));
    const debugger::Memory::Route route = co_await debugger_.memory().route_to(elements.place, context_.thread);
    PagedBuffer* const pages = &other_buffers_.emplace_back(elements, route);

    std::vector<Term> subscripts;
    while (!steps.empty() && steps[0]->kind == NodeKind::subscript &&
           subscripts.size() < std::max<std::size_t>(elements.shape.size(), 1)) {
        Term subscript = co_await compile_node(steps[0]->operands[1]);
        if (expr::is_floating(subscript.type)) refuse(whole, "a subscript must be a whole number");
        subscripts.push_back(std::move(subscript));
        steps.erase(steps.begin());
    }
    if (subscripts.size() > 1 && subscripts.size() < elements.shape.size())
        refuse(whole, "give one flat index, or a subscript for each dimension");
    const Field field = co_await field_after(elements, std::move(steps), whole);
    co_return Term{
        type_of_field(field), [pages, subscripts, field]() -> Outcome {
            const Shape& shape = pages->elements().shape;
            expr::Wide flat = 0;
            for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
                const Outcome at = subscripts[axis].compute();
                if (!at || at->integer < 0 || (subscripts.size() > 1 && at->integer >= expr::Wide{shape[axis]}))
                    return std::nullopt;
                flat = (axis > 0 ? flat * shape[axis] : 0) + at->integer;
            }
            const std::string_view element = pages->element_at(flat);
            return element.empty() ? std::nullopt : Outcome(field.in(element));
        }};
}

std::optional<bool> ElementCondition::holds(std::uint64_t index, std::string_view element) {
    index_ = index;
    element_ = element;
    const Outcome outcome = whole_.compute();
    return outcome ? std::optional(outcome->is_true()) : std::nullopt;
}

bool ElementCondition::lacks_page() const {
    return std::ranges::any_of(other_buffers_, &PagedBuffer::lacks_page);
}

Task<> ElementCondition::read_wanted_pages() {
    for (PagedBuffer& buffer : other_buffers_) {
        if (buffer.lacks_page()) co_await buffer.read_wanted_page(debugger_.memory());
    }
}

}  // namespace gpudap::gpu
