#include "debugger/values/pointer_casts.hpp"

#include <utility>
#include <vector>

#include "backend/generated_names.hpp"
#include "base/error.hpp"
#include "debugger/values/container_access.hpp"
#include "expr/lexer.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

// Such a cast would have to move the address, and the debugger does not know a GPU's classes as derived.
void require_no_later_base(std::string_view type, std::string_view definition_of_operand) {
    const std::string_view named = mi::trim(type.substr(0, type.find_first_of("<*")));
    const std::string_view name = named.substr(named.find_last_of(": ") + 1);
    bool is_first = true;
    for (const expr::Token& token : expr::tokenize(definition_of_operand)) {
        const std::optional<std::string> base = backend::base_class_behind(token.text);
        if (base && !std::exchange(is_first, false) && base->find(name) != std::string::npos)
            throw Error(ErrorId::unsupported,
                        "On the GPU, the debugger cannot cast to a second base class. Name the "
                        "member through the derived class instead.");
    }
}

class CastRewriter {
public:
    CastRewriter(Selection& selection, const backend::Storage& storage, const Context& context, const expr::Tree& tree)
        : selection_(selection), storage_(storage), context_(context.without_calls()), tree_(tree) {}

    Task<std::string> rewrite(const expr::Node& node) {
        std::vector<expr::Replacement> parts;
        for (const expr::Node& operand : node.operands) {
            std::string text = co_await rewrite(operand);
            parts.push_back(
                {{operand.span.begin - node.span.begin, operand.span.end - node.span.begin}, std::move(text)});
        }
        const bool is_cast = node.kind == expr::Node::Kind::cast || node.kind == expr::Node::Kind::named_cast;
        if (!is_cast || !storage_.loses_space(parts.front().text)) co_return expr::substitute(tree_.text(node), parts);

        const Computable operand = co_await spell_out_calls(selection_, context_, parts.back().text);
        const std::vector<std::string> questions{"whatis &*(" + operand.text + ")", "ptype *(" + operand.text + ")"};
        const std::vector<link::Reply> types = co_await selection_.read_console(context_, questions);
        // The debugger explains a mistake better in the text as it was typed.
        if (types[0].failed()) co_return expr::substitute(tree_.text(node), parts);
        require_no_later_base(parts.front().text, types[1].console);
        co_return storage_.cast_pointer(parts.front().text, parts.back().text, types[0].console);
    }

private:
    Selection& selection_;
    const backend::Storage& storage_;
    Context context_;
    const expr::Tree& tree_;
};

}  // namespace

Task<std::string> keep_spaces_in_casts(Selection& selection, const backend::Storage& storage, Context context,
                                       std::string expression) {
    if (context.gpu_thread() == nullptr || expression.find('*') == std::string::npos) co_return expression;
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root) co_return expression;
    CastRewriter rewriter(selection, storage, context, tree);
    const std::string rewritten = co_await rewriter.rewrite(*tree.root);
    co_return rewritten == tree.text(*tree.root) ? expression : rewritten;
}

}  // namespace gpudap::debugger
