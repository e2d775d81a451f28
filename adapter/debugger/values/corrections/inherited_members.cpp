#include "debugger/values/corrections/inherited_members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/generated_names.hpp"
#include "debugger/values/corrections/host_names.hpp"
#include "expr/forms.hpp"
#include "expr/lexer.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// This asks only for types, so it reads no memory and runs nothing.
class BaseFinder {
public:
    BaseFinder(Selection& selection, const Context& context, const expr::Tree& tree)
        : selection_(selection), context_(context.without_calls()), tree_(tree) {}

    Task<std::string> rewrite(const expr::Node& node) {
        if (node.kind == expr::Node::Kind::name) co_return co_await through_this(std::string(tree_.text(node)));
        std::vector<expr::Replacement> parts;
        const auto within_node = [&node](expr::Span span) {
            return expr::Span{span.begin - node.span.begin, span.end - node.span.begin};
        };
        for (const expr::Node& operand : node.operands) {
            std::string text = co_await rewrite(operand);
            parts.push_back({within_node(operand.span), std::move(text)});
        }
        if (node.kind == expr::Node::Kind::member) {
            const std::string operand = expr::as_operand(parts[0].text);
            const std::string object = node.operation == expr::Operator::arrow ? "(*" + operand + ")" : operand;
            const std::optional<std::string> path = co_await path_to(object, std::string(tree_.text(node.word)));
            if (path) parts.push_back({within_node(node.word), *path});
        }
        co_return expr::substitute(tree_.text(node), parts);
    }

private:
    Task<link::Reply> ask(std::string line) {
        const std::vector<std::string> lines{std::move(line)};
        std::vector<link::Reply> replies = co_await selection_.read_console(context_, lines);
        co_return std::move(replies[0]);
    }

    /// This gives text such as `BASE.member`, if the object inherits the member and has none of its own by that name.
    Task<std::optional<std::string>> path_to(std::string object, std::string member) {
        const link::Reply type = co_await ask("ptype " + object);
        std::vector<std::string> bases;
        for (const expr::Token& token : expr::tokenize(type.console)) {
            if (backend::base_class_behind(token.text)) bases.emplace_back(token.text);
        }
        if (bases.empty()) co_return std::nullopt;
        const link::Reply own = co_await ask(fmt::format("whatis {}.{}", object, member));
        if (!own.failed()) co_return std::nullopt;
        for (const std::string& base : bases) {
            const link::Reply in_base = co_await ask(fmt::format("whatis {}.{}.{}", object, base, member));
            if (!in_base.failed()) co_return fmt::format("{}.{}", base, member);
            const std::optional<std::string> deeper = co_await path_to(fmt::format("{}.{}", object, base), member);
            if (deeper) co_return base + "." + *deeper;
        }
        co_return std::nullopt;
    }

    Task<std::string> through_this(std::string name) {
        if (name == "this" || name.find("::") != std::string::npos) co_return name;
        const std::optional<std::string> path = co_await path_to("(*this)", name);
        if (!path) co_return name;
        const link::Reply locals =
            co_await selection_.read(context_, mi::commands::list_variables(mi::commands::Values::simple));
        if (std::ranges::count(mi::read_variables(locals.record.results), name, &mi::Variable::name) > 0)
            co_return name;
        co_return "this->" + *path;
    }

    Selection& selection_;
    Context context_;
    const expr::Tree& tree_;
};

}  // namespace

Task<std::optional<std::string>> reach_into_bases(Selection& selection, Context context, std::string expression,
                                                  std::string error) {
    const bool lacks_name = error.starts_with("No symbol ") || error.starts_with(kernel_lacks_name) ||
                            error.find("no member named") != std::string::npos;
    if (context.gpu_thread() == nullptr || !lacks_name) co_return std::nullopt;
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root) co_return std::nullopt;
    BaseFinder finder(selection, context, tree);
    std::string rewritten = co_await finder.rewrite(*tree.root);
    if (rewritten == tree.text(*tree.root)) co_return std::nullopt;
    co_return std::move(rewritten);
}

}  // namespace gpudap::debugger
