#include "debugger/values/maths_calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backend/device_maths.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/forms.hpp"
#include "expr/maths.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "expr/types.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

struct MathsUse {
    const expr::Node* node = nullptr;
    std::string name;
    expr::MathsFunction function;
    /// This is set if the debugger takes the argument, a 16-bit float, for a struct.
    std::string (*from_bits)(const std::string&, std::size_t) = nullptr;
};

void find_maths(const expr::Tree& tree, const expr::Node& node, std::vector<MathsUse>& uses) {
    using Kind = expr::Node::Kind;
    // What is spelled out has its true type only when it is run.
    if (node.kind == Kind::type_query) return;
    const bool is_call = node.kind == Kind::call;
    const expr::Node& named = is_call ? node.operands[0] : node;
    if (named.kind == Kind::name || named.kind == Kind::literal) {
        const std::string_view name = tree.text(named);
        std::optional<expr::MathsFunction> function = expr::standard_maths_function(name);
        if (!function) function = backend::device_maths_function(name);
        const std::size_t arity = function ? function->arity() : 0;
        if (function && (is_call ? arity > 0 && node.operands.size() == arity + 1 : arity == 0))
            uses.push_back({&node, std::string(name), *function});
    }
    for (const expr::Node& operand : node.operands) find_maths(tree, operand, uses);
}

std::vector<MathsUse> maths_in(const expr::Tree& tree) {
    std::vector<MathsUse> uses;
    if (tree.root) find_maths(tree, *tree.root, uses);
    return uses;
}

std::string float16_in(const MathsUse& use, std::string_view argument) {
    using Takes = expr::MathsFunction::Takes;
    std::string operand = expr::as_operand(argument);
    if (use.function.takes == Takes::float16) return operand;
    return operand + (use.function.takes == Takes::low_float16 ? ".x" : ".y");
}

std::string bits_of(const std::string& float16) {
    return fmt::format("{}.{}", float16, backend::member_with_bits());
}

/// The debugger's `-x` is `0 - x`, which never gives a negative zero.
std::string with_true_negation(const expr::Node& argument, std::string text) {
    if (!argument.is(expr::Node::Kind::prefix, expr::Operator::negate)) return text;
    return "-1 * " + expr::as_operand(std::string_view(text).substr(argument.word.end - argument.span.begin));
}

std::string spelled_out(const expr::Tree& tree, const expr::Node& node, const std::vector<MathsUse>& uses) {
    const auto use = std::ranges::find(uses, &node, &MathsUse::node);
    if (use == uses.end()) {
        std::vector<expr::Replacement> parts;
        parts.reserve(node.operands.size());
        for (const expr::Node& operand : node.operands) {
            parts.push_back({{operand.span.begin - node.span.begin, operand.span.end - node.span.begin},
                             spelled_out(tree, operand, uses)});
        }
        return expr::substitute(tree.text(node), parts);
    }
    const auto serial = static_cast<std::size_t>(use - uses.begin());
    std::vector<std::string> arguments;
    for (std::size_t index = 1; index < node.operands.size(); ++index)
        arguments.push_back(with_true_negation(node.operands[index], spelled_out(tree, node.operands[index], uses)));
    if (use->function.takes_float16()) arguments[0] = float16_in(*use, arguments[0]);
    if (use->from_bits != nullptr) arguments[0] = use->from_bits(bits_of(arguments[0]), serial);
    return expr::spell_out(use->function, arguments, serial);
}

Computable computable(const expr::Tree& tree, const std::vector<MathsUse>& uses) {
    using Kind = expr::MathsFunction::Kind;
    if (!tree.root || uses.empty()) return {tree.source, expr::effects_of(tree)};
    std::vector<const expr::Node*> calls(uses.size());
    std::ranges::transform(uses, calls.begin(), &MathsUse::node);
    return {spelled_out(tree, *tree.root, uses), expr::effects_of(tree, calls),
            calls.front() == &tree.root->without_brackets() && uses.front().function.kind == Kind::magnitude};
}

/// The texts are what `info line` and `info symbol` say of a function's address.
bool is_in_library(std::string_view line, std::string_view symbol) {
    const auto has = [](std::string_view text, std::string_view part) {
        return text.find(part) != std::string_view::npos;
    };
    return !line.starts_with("Line ") || backend::is_maths_library_header(line.substr(line.find('"') + 1)) ||
           has(symbol, "/libm.so") || has(symbol, "/libc.so");
}

Task<bool> is_programs_own(Selection& selection, Context context, std::string name) {
    const link::Reply reply = co_await selection.read(context, mi::commands::evaluate(name));
    // An older recording holds the expression as it was typed, if at all.
    if (reply.not_recorded()) co_return true;
    if (reply.failed()) co_return false;
    const std::string value = reply.record.results["value"].text();
    if (value.find("no debug info>") != std::string::npos) co_return false;
    const std::size_t type_end =
        value.starts_with('{') && value.ends_with('>') ? value.find("} 0x") : std::string::npos;
    if (type_end == std::string::npos) co_return true;
    // All the functions of a module that has not loaded lie at 0, and the debugger describes any one of them.
    if (value.find(name.substr(name.rfind(':') + 1), type_end) == std::string::npos) co_return false;
    const std::uint64_t address = address_in(value.substr(type_end + 2)).value_or(0);
    const std::vector<std::string> lines{fmt::format("info line *{:#x}", address),
                                         fmt::format("info symbol {:#x}", address)};
    const std::vector<link::Reply> places = co_await selection.read_console(context, lines);
    co_return !is_in_library(places[0].console, places[1].console);
}

Task<> look_at_float16(Selection& selection, Context context, std::string float16, MathsUse& use) {
    const std::vector<std::string> lines{"whatis " + bits_of(float16), "whatis " + float16};
    const std::vector<link::Reply> types = co_await selection.read_console(context, lines);
    if (types[0].failed()) co_return;
    const link::Reply& type = types[1];
    const std::string_view name = mi::trim(std::string_view(type.console).substr(type.console.find('=') + 1));
    if (is_half(bare_type(name))) use.from_bits = expr::half_from_bits;
    if (is_bfloat(bare_type(name))) use.from_bits = expr::bfloat_from_bits;
}

/// This finds the objects that are cast to a number. None of them lies inside another.
void find_cast_objects(const expr::Tree& tree, const expr::Node& node, std::vector<expr::Span>& objects) {
    using Kind = expr::Node::Kind;
    if (node.kind == Kind::cast || node.kind == Kind::functional_cast || node.kind == Kind::named_cast) {
        const expr::Node& operand = node.operands.back().without_brackets();
        const bool is_object =
            operand.kind == Kind::name || operand.kind == Kind::member || expr::is_dereference(operand);
        if (is_object && expr::type_named(tree.text(node.operands.front()))) {
            objects.push_back(operand.span);
            return;
        }
    }
    for (const expr::Node& operand : node.operands) find_cast_objects(tree, operand, objects);
}

std::vector<expr::Span> cast_objects_in(const expr::Tree& tree) {
    std::vector<expr::Span> objects;
    if (tree.root) find_cast_objects(tree, *tree.root, objects);
    return objects;
}

// A debugger that takes a 16-bit float for a struct casts its bytes, and those that follow.
Task<std::string> convert_cast_float16s(Selection& selection, Context context, std::string expression) {
    std::vector<expr::Replacement> conversions;
    const std::vector<expr::Span> objects = cast_objects_in(expr::parse(expression));
    for (const expr::Span span : objects) {
        const std::string object(span.in(expression));
        MathsUse use;
        co_await look_at_float16(selection, context, expr::as_operand(assume_computable(object).text), use);
        if (use.from_bits != nullptr) conversions.push_back({span, backend::float16_as_float(object)});
    }
    co_return expr::substitute(expression, conversions);
}

}  // namespace

Task<Computable> make_computable(Selection& selection, Context context, std::string expression) {
    const Context inert = context.in_decimal().without_calls();
    if (context.on_host()) expression = co_await convert_cast_float16s(selection, inert, std::move(expression));
    const expr::Tree tree = expr::parse(expression);
    std::vector<MathsUse> candidates = maths_in(tree);
    std::vector<MathsUse> uses;
    for (MathsUse& use : candidates) {
        const bool is_own = co_await is_programs_own(selection, inert, use.name);
        if (is_own) continue;
        if (use.function.takes_float16()) {
            const std::string argument = assume_computable(tree.text(use.node->operands[1])).text;
            co_await look_at_float16(selection, inert, float16_in(use, argument), use);
        }
        uses.push_back(std::move(use));
    }
    co_return computable(tree, uses);
}

Computable assume_computable(std::string_view expression) {
    const expr::Tree tree = expr::parse(expression);
    return computable(tree, maths_in(tree));
}

bool has_maths(const expr::Tree& tree) {
    return !maths_in(tree).empty() || !cast_objects_in(tree).empty();
}

bool acts_on_program(std::string_view expression) {
    return assume_computable(expression).effects == expr::Effects::assigns_or_calls;
}

}  // namespace gpudap::debugger
