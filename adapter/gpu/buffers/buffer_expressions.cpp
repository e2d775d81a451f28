#include "gpu/buffers/buffer_expressions.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "base/words.hpp"
#include "expr/forms.hpp"
#include "expr/lexer.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "gpu/buffers/element_type.hpp"

namespace gpudap::gpu {
namespace {

using expr::Node;
using expr::Operator;

/// The result is empty unless the type points to one 16-bit float.
std::string float16_behind(std::string_view pointer) {
    std::string type;
    for (const expr::Token& word : expr::tokenize(pointer)) {
        if (!is_one_of(word.text, {"const", "volatile"})) type += word.text;
    }
    // The name of a pair ends in 2.
    if (!type.ends_with('*') || type.ends_with("2*")) return {};
    type.pop_back();
    const std::optional<ElementType> number = ElementType::of(type, 2);
    return number && number->scalar >= ElementType::Scalar::half ? type : "";
}

/// This finds the part whose type the elements have.
const Node* pointer_in(const Node& node) {
    const bool keeps_type =
        node.kind == Node::Kind::group || node.kind == Node::Kind::subscript ||
        node.is(Node::Kind::prefix, Operator::address_of) || node.is(Node::Kind::prefix, Operator::dereference) ||
        node.is(Node::Kind::binary, Operator::add) || node.is(Node::Kind::binary, Operator::subtract);
    return keeps_type ? pointer_in(node.operands[0]) : &node;
}

// When it only looks for a type, the debugger takes `(p + 1)[2]` for a value that has no address.
std::string with_addressable_elements(const expr::Tree& tree, const Node& node, bool needs_address) {
    std::vector<expr::Replacement> parts;
    parts.reserve(node.operands.size());
    for (const Node& operand : node.operands) {
        parts.push_back(
            {{operand.span.begin - node.span.begin, operand.span.end - node.span.begin},
             with_addressable_elements(tree, operand, needs_address || node.operation == Operator::address_of)});
    }
    if (needs_address && node.kind == Node::Kind::subscript) {
        const Node& pointer = node.operands[0].without_brackets();
        if (pointer.kind != Node::Kind::name && pointer.kind != Node::Kind::member && !expr::is_dereference(pointer) &&
            pointer.kind != Node::Kind::array)
            return fmt::format("(*({} + ({})))", parts[0].text, parts[1].text);
    }
    return expr::substitute(tree.text(node), parts);
}

}  // namespace

Task<PointerToBits> with_float16_as_bits(debugger::Debugger& debugger, debugger::Context context,
                                         std::string expression) {
    const expr::Tree tree = expr::parse(expression);
    PointerToBits result{expression};
    if (!tree.root) co_return result;
    const Node& pointer = *pointer_in(*tree.root);
    std::array<expr::Replacement, 1> change;
    if (pointer.kind == Node::Kind::cast || pointer.kind == Node::Kind::named_cast) {
        result.type = float16_behind(tree.text(pointer.operands[0]));
        change[0] = {pointer.operands[0].span, "unsigned short*"};
    } else if (pointer.kind == Node::Kind::name) {
        const std::string name(tree.text(pointer));
        const std::string type = co_await debugger.values().kernel_arguments().type_of(context.thread, name);
        result.type = float16_behind(type);
        change[0] = {pointer.span, "((unsigned short*)" + name + ")"};
    }
    if (!result.type.empty()) result.expression = expr::substitute(expression, change);
    co_return result;
}

Task<std::string> for_questions_of_type(debugger::Debugger& debugger, debugger::Context context,
                                        std::string expression) {
    expression = co_await debugger.values().with_places_spelled_out(context, std::move(expression));
    const expr::Tree tree = expr::parse(expression);
    co_return tree.root ? with_addressable_elements(tree, *tree.root, false) : expression;
}

}  // namespace gpudap::gpu
