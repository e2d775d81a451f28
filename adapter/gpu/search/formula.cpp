#include "gpu/search/formula.hpp"

#include <algorithm>

#include "base/words.hpp"
#include "expr/evaluate.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"

namespace gpudap::gpu {
namespace {

/// The solver evaluates a formula thousands of times, so a larger condition counts as unknown.
constexpr std::size_t most_nodes = 256;

std::optional<expr::Type> type_of_built_in(std::string_view path) {
    if (path == "warpSize") return expr::Type::signed_int;
    const std::size_t dot = std::min(path.find('.'), path.size());
    const bool is_coordinate = is_one_of(path.substr(0, dot), {"threadIdx", "blockIdx", "blockDim", "gridDim"}) &&
                               is_one_of(path.substr(dot), {".x", ".y", ".z"});
    return is_coordinate ? std::optional(expr::Type::unsigned_int) : std::nullopt;
}

IntegerType promoted_integer(expr::Type type) {
    return {expr::is_signed(expr::promoted(type)), expr::size_of(type) == 8};
}

}  // namespace

Formula::Formula(std::string_view condition)
    : tree_(std::make_shared<const expr::Tree>(expr::parse(condition.empty() ? "1" : condition))) {
    const std::optional<expr::Node>& root = tree_->root;
    if (!root) return;
    std::size_t nodes = 0;
    expr::for_each_node(*root, [&nodes](const expr::Node&) { ++nodes; });
    if (nodes <= most_nodes) whole_ = term_for(*root);
}

std::size_t Formula::add(const Term& term) {
    terms_.push_back(term);
    return terms_.size() - 1;
}

std::size_t Formula::index_of_name(const std::string& name) {
    const auto index = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    if (index == names_.size()) names_.push_back(name);
    return index;
}

Formula::Term Formula::term_for(const expr::Node& node) {
    const Term term = over_ranges(node.without_brackets());
    return term.kind == Term::Kind::unknown ? computed(node) : term;
}

Formula::Term Formula::over_ranges(const expr::Node& node) {
    using expr::Operator;
    if (const std::optional<std::string> path = expr::path_of(*tree_, node))
        return {.kind = Term::Kind::name, .left = index_of_name(*path)};
    if (node.kind == expr::Node::Kind::binary && applies_to_bounds(node.operation)) {
        const Term left = term_for(node.operands[0]);
        return operation(node.operation, left, term_for(node.operands[1]));
    }
    if (node.kind == expr::Node::Kind::cast) {
        const std::optional<expr::Type> type = expr::type_named(tree_->text(node.operands[0]));
        if (!type || expr::is_floating(*type) || expr::promoted(*type) != *type) return {};
        const Term operand = term_for(node.operands[1]);
        if (operand.kind == Term::Kind::unknown) return {};
        return {.kind = Term::Kind::cast, .left = add(operand), .constant = {.type = promoted_integer(*type)}};
    }
    const auto after_constant = [&](Wide constant, Operator binary) {
        return operation(binary, {.kind = Term::Kind::constant, .constant = {constant, constant}},
                         term_for(node.operands[0]));
    };
    switch (node.operation) {
        case Operator::logical_not: return after_constant(0, Operator::equal);
        case Operator::negate: return after_constant(0, Operator::subtract);
        case Operator::complement: return after_constant(-1, Operator::subtract);
        case Operator::plus: return after_constant(0, Operator::add);
        default: return {};
    }
}

Formula::Term Formula::operation(expr::Operator operation, const Term& left, const Term& right) {
    const bool one_side_can_decide =
        operation == expr::Operator::logical_and || operation == expr::Operator::logical_or;
    if (!one_side_can_decide && (left.kind == Term::Kind::unknown || right.kind == Term::Kind::unknown)) return {};
    return {Term::Kind::operation, operation, add(left), add(right)};
}

Formula::Term Formula::computed(const expr::Node& node) {
    std::vector<std::string> built_ins;
    const std::optional<expr::Type> type = expr::type_of(*tree_, node, [&built_ins](const std::string& path) {
        built_ins.push_back(path);
        const std::optional<expr::Type> known = type_of_built_in(path);
        return known ? std::optional(expr::Value{*known}) : std::nullopt;
    });
    if (!type || expr::is_floating(*type)) return {};
    for (const std::string& name : built_ins) index_of_name(name);
    if (!built_ins.empty()) return {.kind = Term::Kind::computed, .node = &node};
    const std::optional<Bounds> constant = compute(node, {});
    return constant ? Term{.kind = Term::Kind::constant, .constant = *constant} : Term{};
}

std::optional<Bounds> Formula::compute(const expr::Node& node, Values values) const {
    const auto single_value = [&](const std::string& path) -> std::optional<expr::Value> {
        const std::optional<Bounds>& bounds = values[std::ranges::find(names_, path) - names_.begin()];
        const std::optional<expr::Type> type = type_of_built_in(path);
        if (!type || !bounds || bounds->low != bounds->high) return std::nullopt;
        return expr::Value{*type, bounds->low};
    };
    const std::optional<expr::Value> value = expr::evaluate(*tree_, node, single_value);
    if (!value) return std::nullopt;
    return Bounds{value->integer, value->integer, promoted_integer(value->type)};
}

std::optional<Bounds> Formula::bounds_of(const Term& term, Values values) const {
    switch (term.kind) {
        case Term::Kind::unknown: return std::nullopt;
        case Term::Kind::constant: return term.constant;
        case Term::Kind::name: return values[term.left];
        case Term::Kind::computed: return compute(*term.node, values);
        case Term::Kind::operation:
            return gpu::apply(term.operation, bounds_of(terms_[term.left], values),
                              bounds_of(terms_[term.right], values));
        case Term::Kind::cast: break;
    }
    const std::optional<Bounds> operand = bounds_of(terms_[term.left], values);
    return operand ? std::optional(convert(*operand, term.constant.type)) : std::nullopt;
}

Truth Formula::truth(Values values) const {
    return truth_of(bounds_of(whole_, values));
}

}  // namespace gpudap::gpu
