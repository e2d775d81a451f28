#include "backend/cuda/probes/compiler/expression_compiler.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/coordinates.hpp"
#include "backend/cuda/probes/compiler/maths.hpp"
#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/device_maths.hpp"
#include "backend/probe_messages.hpp"
#include "base/words.hpp"
#include "expr/forms.hpp"
#include "expr/literals.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"

namespace gpudap::backend::probes {

ExpressionCompiler::ExpressionCompiler(PtxWriter& writer, const DebugInfo& debug_info, std::size_t instruction)
    : writer_(writer),
      debug_info_(debug_info),
      instruction_(instruction),
      memory_(writer, debug_info.module(), debug_info.module().function_at(instruction)) {}

std::string ExpressionCompiler::compile_condition(std::string_view text) {
    return truth_of(writer_, operands_.as_number(compile_text(text)));
}

Number ExpressionCompiler::compile_number(std::string_view text) {
    if (expr::split_format_suffix(text) || expr::expand_count_suffix(text) != text) refuse("'{}' has a format", text);
    const Operand value = operands_.read(compile_text(text));
    if (value.type->kind != DataType::Kind::number) refuse("'{}' is not a plain number", text);
    return operands_.as_number(value);
}

Operand ExpressionCompiler::compile_text(std::string_view text) {
    std::vector<std::string> types = expr::parse(text).possible_types;
    std::erase_if(types, [this](const std::string& each) {
        return debug_info_.find_local(each, instruction_) || !find_type(each);
    });
    tree_ = expr::parse(text, types);
    if (!tree_.root) refuse("'{}' does not parse", text);
    return compile(*tree_.root);
}

Operand ExpressionCompiler::compile(const expr::Node& node) {
    using Kind = expr::Node::Kind;
    switch (node.kind) {
        case Kind::literal:
            if (const std::optional<expr::Value> value = expr::read_literal(tree_.text(node)))
                return operand_for(constant(writer_, *value));
            return name(node);
        case Kind::name: return name(node);
        case Kind::debugger_variable:
            if (tree_.text(node) != launch_variable) break;
            return launch_number();
        case Kind::group: return compile(node.operands[0]);
        case Kind::member: return member(node);
        case Kind::prefix: return prefix(node);
        case Kind::binary: return binary(node);
        case Kind::conditional: return conditional(node);
        case Kind::subscript: {
            const Operand base = operands_.elements_of(compile(node.operands[0]));
            return operands_.dereference(operands_.apply(expr::Operator::add, base, compile(node.operands[1])));
        }
        case Kind::call:
        case Kind::cast_or_call: return call(node);
        case Kind::cast:
        case Kind::functional_cast:
        case Kind::named_cast:
            if (tree_.text(node.word) == "dynamic_cast") break;
            return operands_.cast(compile(node.operands[1]), require_type(node.operands[0]));
        case Kind::type_query:
            if (tree_.text(node.word) != "sizeof") break;
            return size_of(node.operands[0]);
        default: break;
    }
    refuse("a probe cannot compute '{}'", tree_.text(node));
}

std::string ExpressionCompiler::truth(const expr::Node& node) {
    return truth_of(writer_, operands_.as_number(compile(node)));
}

std::optional<Operand> ExpressionCompiler::find_variable(std::string_view name) {
    if (const std::optional<ProgramVariable> local = debug_info_.find_local(name, instruction_))
        return operands_.of_variable(*local);
    const std::optional<ProgramVariable> self = debug_info_.find_local("this", instruction_);
    if (self && self->type->target && find_member(*self->type->target, name))
        return operands_.member(operands_.of_variable(*self), name);
    const std::optional<ProgramVariable> global = debug_info_.find_global(name, instruction_);
    return global ? std::optional(operands_.of_variable(*global)) : std::nullopt;
}

std::optional<Operand> ExpressionCompiler::find_coordinate(const expr::Node& node) {
    const std::string path = expr::path_of(tree_, node).value_or("");
    const std::optional<std::string> special = register_of_coordinate(path);
    if (!special || debug_info_.find_local(path.substr(0, path.find('.')), instruction_)) return std::nullopt;
    return operand_for(compute(writer_, expr::Type::unsigned_int, "mov", {*special}));
}

std::optional<expr::MathsFunction> ExpressionCompiler::find_maths(std::string_view name) const {
    std::optional<expr::MathsFunction> function = expr::standard_maths_function(name);
    if (!function) function = device_maths_function(name);
    if (function && debug_info_.has_own_function(name))
        refuse("the program has its own '{}', and a probe calls nothing", name);
    return function;
}

// A pointer into global memory is a generic one too, which is not so in the other address spaces.
SharedType ExpressionCompiler::find_type(std::string_view text) const {
    const std::vector<expr::Token> tokens = expr::tokenize(text);
    std::string name;
    std::size_t stars = 0;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const expr::Token& token = tokens[index];
        if (token.text == "@" && index + 1 < tokens.size() &&
            is_one_of(tokens[index + 1].text, {"global", "generic"})) {
            ++index;
        } else if (token.text == "*") {
            ++stars;
        } else if (!is_one_of(token.text, {"const", "volatile", "struct", "class", "union", "enum"})) {
            if (stars > 0) return nullptr;
            const bool follows_word = !name.empty() && tokens[index - 1].kind == expr::Token::Kind::word;
            name.append(follows_word && token.kind == expr::Token::Kind::word ? " " : "").append(token.text);
        }
    }
    const std::optional<expr::Type> number = expr::type_named(name);
    SharedType type = number ? number_type(*number) : debug_info_.find_type(name);
    if (name == "void") type = std::make_shared<const DataType>();
    for (; type && stars > 0; --stars) type = pointer_to(type);
    return type;
}

SharedType ExpressionCompiler::require_type(const expr::Node& node) const {
    SharedType type = find_type(tree_.text(node));
    if (!type) refuse("a probe does not know the type '{}'", tree_.text(node));
    return type;
}

Operand ExpressionCompiler::name(const expr::Node& node) {
    const std::string_view text = tree_.text(node);
    if (std::optional<Operand> variable = find_variable(text)) return std::move(*variable);
    if (text == "warpSize") return operand_for(compute(writer_, expr::Type::signed_int, "mov", {"WARP_SZ"}));
    const std::optional<expr::MathsFunction> known = find_maths(text);
    if (!known || known->arity() > 0) refuse("the debug information has no '{}' on that line", text);
    return operand_for(call_maths(writer_, *known, {}));
}

Operand ExpressionCompiler::launch_number() {
    const std::string number = read_state(writer_, offsetof(ModuleState, launch));
    writer_.doubt_if(writer_.test("setp.eq.u32", {number, "0"}));
    return operand_for({expr::Type::signed_int, number});
}

Operand ExpressionCompiler::member(const expr::Node& node) {
    std::optional<Operand> found = find_coordinate(node);
    if (!found) found = operands_.member(compile(node.operands[0]), tree_.text(node.word));
    if (!found) refuse("'{}' has no member '{}'", tree_.text(node.operands[0]), tree_.text(node.word));
    return std::move(*found);
}

Operand ExpressionCompiler::prefix(const expr::Node& node) {
    using expr::Operator;
    if (node.operation == Operator::increment || node.operation == Operator::decrement)
        refuse("a probe cannot compute '{}'", tree_.text(node));
    const Operand operand = compile(node.operands[0]);
    if (node.operation == Operator::dereference) return operands_.dereference(operand);
    if (node.operation == Operator::address_of) return Operands::address_of(operand);
    const bool takes_pointer = node.operation == Operator::logical_not;
    return operand_for(apply(writer_, node.operation,
                             takes_pointer ? operands_.as_number(operand) : operands_.as_arithmetic(operand)));
}

Operand ExpressionCompiler::binary(const expr::Node& node) {
    using expr::Operator;
    const expr::Node& right = node.operands[1];
    if (node.operation == Operator::logical_and || node.operation == Operator::logical_or) {
        const bool is_and = node.operation == Operator::logical_and;
        const std::string first = truth(node.operands[0]);
        const std::string second =
            writer_.only_if(is_and ? first : writer_.negated(first), [&] { return truth(right); });
        return operand_for({expr::Type::boolean, is_and ? writer_.both(first, second) : writer_.either(first, second)});
    }
    const Operand left = compile(node.operands[0]);
    return node.operation == Operator::comma ? compile(right) : operands_.apply(node.operation, left, compile(right));
}

Operand ExpressionCompiler::conditional(const expr::Node& node) {
    const std::string predicate = truth(node.operands[0]);
    const Operand if_true = writer_.only_if(predicate, [&] { return operands_.read(compile(node.operands[1])); });
    const Operand if_false =
        writer_.only_if(writer_.negated(predicate), [&] { return operands_.read(compile(node.operands[2])); });
    return operands_.select(predicate, if_true, if_false);
}

Number ExpressionCompiler::maths_argument(const expr::Node& node, expr::MathsFunction function) {
    using Takes = expr::MathsFunction::Takes;
    const Operand argument = compile(node);
    if (function.takes != Takes::low_float16 && function.takes != Takes::high_float16)
        return operands_.as_arithmetic(argument);
    const std::optional<Operand> part = operands_.member(argument, function.takes == Takes::low_float16 ? "x" : "y");
    if (!part) refuse("'{}' is no pair of 16-bit floats", tree_.text(node));
    return operands_.as_arithmetic(*part);
}

Operand ExpressionCompiler::call(const expr::Node& node) {
    const std::string_view callee = tree_.text(node.operands[0]);
    const std::size_t count = node.operands.size() - 1;
    if (count == 0 && node.operands[0].kind == expr::Node::Kind::member && tree_.text(node.operands[0].word) == "size")
        return element_count(node.operands[0]);
    if (const std::optional<expr::MathsFunction> function = find_maths(callee);
        function && count > 0 && count == function->arity()) {
        std::vector<Number> arguments;
        for (std::size_t index = 1; index <= count; ++index)
            arguments.push_back(maths_argument(node.operands[index], *function));
        return operand_for(call_maths(writer_, *function, arguments));
    }
    const SharedType type = count == 1 && node.operands[0].kind == expr::Node::Kind::name ? find_type(callee) : nullptr;
    if (!type) refuse("a probe cannot call '{}'", callee);
    return operands_.cast(compile(node.operands[1]), type);
}

Operand ExpressionCompiler::element_count(const expr::Node& callee) {
    Operand object = compile(callee.operands[0]);
    if (callee.operation == expr::Operator::arrow) object = operands_.dereference(object);
    const SharedType array = operands_.elements_of(object).type;
    const bool is_span = object.type->kind == DataType::Kind::record && array->kind == DataType::Kind::pointer;
    if (const std::optional<Operand> size = is_span ? operands_.member(object, "__size_") : std::nullopt) return *size;
    if (array->kind != DataType::Kind::array || array->target->size == 0)
        refuse("a probe cannot call '{}'", tree_.text(callee));
    return operand_for(constant(writer_, {expr::Type::unsigned_long, array->size / array->target->size}));
}

Operand ExpressionCompiler::size_of(const expr::Node& node) {
    const expr::Node& inner = node.without_brackets();
    const bool is_name_of_type =
        inner.kind == expr::Node::Kind::name && !find_variable(tree_.text(inner)) && find_type(tree_.text(inner));
    const std::string never = constant(writer_, {expr::Type::boolean}).held_in;
    const SharedType type = inner.kind == expr::Node::Kind::type || is_name_of_type
                                ? require_type(inner)
                                : writer_.only_if(never, [&] { return compile(inner).type; });
    if (type->size == 0) refuse("the size of '{}' is unknown", tree_.text(inner));
    return operand_for(constant(writer_, {expr::Type::unsigned_long, type->size}));
}

}  // namespace gpudap::backend::probes
