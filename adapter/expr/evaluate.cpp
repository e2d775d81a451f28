#include "expr/evaluate.hpp"

#include "expr/literals.hpp"
#include "expr/names.hpp"

namespace gpudap::expr {
namespace {

/// An operand that is not evaluated still lends its type, so a type can be known where the value is undefined.
struct Outcome {
    std::optional<Type> type;
    std::optional<Value> value;

    static Outcome of(const std::optional<Value>& known) { return known ? Outcome{known->type, known} : Outcome{}; }

    Outcome converted_to(std::optional<Type> target) const {
        if (!type || !target) return {};
        return {target, value ? convert(*value, *target) : std::nullopt};
    }
};

class Evaluator {
public:
    Evaluator(const Tree& tree, const Lookup& lookup) : tree_(tree), lookup_(lookup) {}

    Outcome outcome(const Node& node) const {
        using Kind = Node::Kind;
        switch (node.kind) {
            case Kind::literal: return Outcome::of(read_literal(tree_.text(node)));
            case Kind::name:
            case Kind::debugger_variable:
            case Kind::member: return variable(node);
            case Kind::type: return {type_named(tree_.text(node))};
            case Kind::group: return outcome(node.operands[0]);
            case Kind::prefix: return prefix(node);
            case Kind::binary: return binary(node);
            case Kind::conditional: return conditional(node);
            case Kind::named_cast: return tree_.text(node.word) == "static_cast" ? cast(node) : Outcome{};
            case Kind::cast:
            case Kind::functional_cast: return cast(node);
            case Kind::type_query: return type_query(node);
            default: return {};
        }
    }

private:
    Outcome variable(const Node& node) const {
        const std::optional<std::string> path = path_of(tree_, node);
        return path ? Outcome::of(lookup_(*path)) : Outcome{};
    }

    Outcome prefix(const Node& node) const {
        const Outcome operand = outcome(node.operands[0]);
        if (!operand.type) return {};
        return {result_type(node.operation, *operand.type),
                operand.value ? apply(node.operation, *operand.value) : std::nullopt};
    }

    Outcome binary(const Node& node) const {
        const Outcome left = outcome(node.operands[0]);
        const Outcome right = outcome(node.operands[1]);
        Outcome result;
        if (left.type && right.type) result.type = result_type(node.operation, *left.type, *right.type);
        if (!left.value) return result;
        const Operator short_circuit = left.value->is_true() ? Operator::logical_or : Operator::logical_and;
        if (node.operation == short_circuit) {
            result.value = convert(*left.value, Type::boolean);
        } else if (right.value) {
            result.value = apply(node.operation, *left.value, *right.value);
        }
        return result;
    }

    Outcome conditional(const Node& node) const {
        const Outcome condition = outcome(node.operands[0]);
        const Outcome if_true = outcome(node.operands[1]);
        const Outcome if_false = outcome(node.operands[2]);
        if (!condition.type || !if_true.type || !if_false.type) return {};
        const Type type = *if_true.type == *if_false.type ? *if_true.type : common_type(*if_true.type, *if_false.type);
        if (!condition.value) return {type};
        return (condition.value->is_true() ? if_true : if_false).converted_to(type);
    }

    Outcome cast(const Node& node) const {
        return outcome(node.operands[1]).converted_to(outcome(node.operands[0]).type);
    }

    // Every arithmetic type is aligned to its size.
    Outcome type_query(const Node& node) const {
        const std::string_view word = tree_.text(node.word);
        const std::optional<Type> type = outcome(node.operands[0]).type;
        if (!type || (word != "sizeof" && word != "alignof")) return {};
        return Outcome::of(Value{Type::unsigned_long, size_of(*type)});
    }

    const Tree& tree_;
    const Lookup& lookup_;
};

}  // namespace

std::optional<Value> evaluate(const Tree& tree, const Node& node, const Lookup& lookup) {
    return Evaluator(tree, lookup).outcome(node).value;
}

std::optional<Type> type_of(const Tree& tree, const Node& node, const Lookup& lookup) {
    return Evaluator(tree, lookup).outcome(node).type;
}

}  // namespace gpudap::expr
