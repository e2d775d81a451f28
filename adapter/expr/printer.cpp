#include "expr/printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/words.hpp"

namespace gpudap::expr {
namespace {

std::string print_type(std::string_view type) {
    // The debugger matches a qualified name, or a template's, by its spelling.
    if (type.find_first_of("<@.:") != std::string_view::npos) return std::string(type);
    std::string text;
    std::string_view previous = "(";
    for (const Token& token : tokenize(type)) {
        if (!is_one_of(token.text, {"(", ")", "[", "]"}) && !is_one_of(previous, {"(", "["})) text += ' ';
        text += token.span.in(type);
        previous = token.text;
    }
    return text;
}

/// The result is the space that parts an operand from a cast or a `*` before it.
std::string_view space_before(const Node& operand) {
    return operand.kind == Node::Kind::prefix ? " " : "";
}

std::string print_prefix(std::string_view word, const Node& node, const std::string& operand) {
    if (node.operation != Operator::dereference) return fmt::format("{} {}", word, operand);
    if (operand.starts_with("& ")) return "*&" + operand.substr(2);
    return fmt::format(
        "*{}{}", node.operands[0].operation == Operator::dereference ? "" : space_before(node.operands[0]), operand);
}

}  // namespace

std::string print_node(const Tree& tree, const Node& node, std::span<const std::string> operands) {
    using Kind = Node::Kind;
    const std::string_view word = tree.text(node.word);
    switch (node.kind) {
        case Kind::name:
        case Kind::debugger_variable:
        case Kind::literal: break;
        case Kind::type: return print_type(tree.text(node));
        case Kind::group: return fmt::format("({})", operands[0]);
        case Kind::array: return fmt::format("{{ {} }}", fmt::join(operands, " , "));
        case Kind::prefix: return print_prefix(word, node, operands[0]);
        case Kind::postfix: return fmt::format("{}{}", operands[0], word);
        case Kind::binary:
        case Kind::assignment: return fmt::format("{} {} {}", operands[0], word, operands[1]);
        case Kind::conditional: return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
        case Kind::subscript: return fmt::format("{}[{}]", operands[0], operands[1]);
        case Kind::call: return fmt::format("{}({})", operands[0], fmt::join(operands.subspan(1), " , "));
        case Kind::member:
            return fmt::format("{}{}{}", operands[0], node.operation == Operator::dot ? "." : "->", word);
        case Kind::cast:
        case Kind::cast_or_call:
            return fmt::format("({}){}{}", operands[0], space_before(node.operands[1]), operands[1]);
        case Kind::functional_cast: return fmt::format("{}({})", operands[0], operands[1]);
        case Kind::named_cast: return fmt::format("{} < {} > ({})", word, operands[0], operands[1]);
        case Kind::object_at: return fmt::format("{{ {} }} {}", operands[0], operands[1]);
        case Kind::type_query:
            if (node.operands[0].kind == Kind::type) return fmt::format("{}({})", word, operands[0]);
            return fmt::format("{}{}{}", word, tree.text(node.operands[0]).starts_with('(') ? "" : " ", operands[0]);
    }
    return std::string(tree.text(node));
}

}  // namespace gpudap::expr
