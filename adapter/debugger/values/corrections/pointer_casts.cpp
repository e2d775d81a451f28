#include "debugger/values/corrections/pointer_casts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backend/device_maths.hpp"
#include "backend/generated_names.hpp"
#include "backend/labelled_text.hpp"
#include "base/error.hpp"
#include "base/words.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "expr/lexer.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

constexpr const char* float16_refusal =
    "On the GPU, the debugger has no name for a 16-bit float, so such a cast can only be read one element at a time, "
    "as in ((half*)p)[3]. 'gpu find', 'gpu dump' and 'gpu watch' take it as it is.";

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

bool is_cast(const expr::Node& node) {
    return node.kind == expr::Node::Kind::cast || node.kind == expr::Node::Kind::named_cast;
}

class CastRewriter {
public:
    CastRewriter(Selection& selection, const backend::Storage& storage, const Context& context, const expr::Tree& tree)
        : selection_(selection), storage_(storage), context_(context.without_calls()), tree_(tree) {}

    /// `is_read_through` says that the node is the pointer of a `*` or a subscript.
    Task<std::string> rewrite(const expr::Node& node, bool is_read_through) {
        std::vector<expr::Replacement> parts;
        for (const expr::Node& operand : node.operands) {
            const bool is_pointer =
                parts.empty() && (node.kind == expr::Node::Kind::group ? is_read_through : expr::is_dereference(node));
            std::string text = co_await rewrite(operand, is_pointer);
            if (parts.empty() && expr::is_write(node)) text = co_await writable(operand, std::move(text));
            // A maths function may take a member of its argument.
            if (node.kind == expr::Node::Kind::call && expr::is_dereference(operand.without_brackets()))
                text = copy_if_cast(storage_, text);
            parts.push_back(
                {{operand.span.begin - node.span.begin, operand.span.end - node.span.begin}, std::move(text)});
        }
        const std::string text = expr::substitute(tree_.text(node), parts);
        if (node.kind == expr::Node::Kind::member) co_return member_of_copy(node, parts[0].text).value_or(text);
        const bool converts = is_cast(node) || node.kind == expr::Node::Kind::object_at;
        if (expr::is_dereference(node) && !converts) {
            const std::string_view from_bits = conversion_behind(node.operands[0].without_brackets());
            co_return from_bits.empty() ? text : fmt::format("{}({})", from_bits, text);
        }
        if (!converts) co_return text;
        if (!conversion_behind(node).empty()) {
            if (!is_read_through) throw Error(ErrorId::unsupported, float16_refusal);
            parts[0].text = "unsigned short*";
        }
        const std::optional<std::string> kept = co_await rewrite_cast(node, parts[0].text, parts[1].text);
        co_return kept.value_or(text);
    }

private:
    // numba's pointers name no address space. The debugger reads through them, but writes to the host's memory.
    Task<std::string> writable(const expr::Node& node, std::string target) {
        std::string array;
        expr::for_each_node(node, [&](const expr::Node& part) {
            if (array.empty() && part.kind == expr::Node::Kind::member && tree_.text(part.word) == "data")
                array = tree_.text(part.operands[0]);
        });
        if (array.empty() || storage_.has_cast_pointer(target)) co_return target;
        const std::vector<std::string> questions{"whatis " + array, "whatis " + target};
        const std::vector<link::Reply> types = co_await selection_.read_console(context_, questions);
        const std::string pointer = std::string(backend::text_between(types[1].console, "type = ", "\n")) + "*";
        if (types[1].failed() || !contains(types[0].console, " array(") || !storage_.loses_space(pointer))
            co_return target;
        if (pointer.find_first_of("([") != std::string::npos)
            throw Error(ErrorId::unsupported, "This element cannot be set as a whole. Set each of its parts.");
        co_return "(*" + storage_.cast_pointer(pointer, "&(" + target + ")", pointer) + ")";
    }

    /// For a cast to a pointer to a 16-bit float, this names the function that reads one from its bits.
    std::string_view conversion_behind(const expr::Node& node) const {
        if (!is_cast(node) || !storage_.loses_space(tree_.text(node.operands[0]))) return {};
        std::vector<expr::Token> words = expr::tokenize(tree_.text(node.operands[0]));
        std::erase_if(words, [](const expr::Token& word) { return is_one_of(word.text, {"const", "volatile", ""}); });
        return words.size() == 2 ? backend::conversion_from_bits(words[0].text) : "";
    }

    std::optional<std::string> member_of_copy(const expr::Node& node, const std::string& operand) const {
        const bool is_arrow = node.operation == expr::Operator::arrow;
        if (!storage_.has_cast_pointer(operand) ||
            !(is_arrow || expr::is_dereference(node.operands[0].without_brackets())))
            return std::nullopt;
        return fmt::format("{}.{}", copy_if_cast(storage_, is_arrow ? "*(" + operand + ")" : operand),
                           tree_.text(node.word));
    }

    /// `(T&)x` and `{T}p` are casts to a pointer too, which is then followed.
    Task<std::optional<std::string>> rewrite_cast(const expr::Node& node, std::string type, std::string operand) {
        const bool is_to_reference = type.ends_with('&');
        const bool is_followed = is_to_reference || node.kind == expr::Node::Kind::object_at;
        if (is_to_reference) operand = "&(" + operand + ")";
        if (is_followed) type = type.substr(0, type.find_last_not_of('&') + 1) + "*";
        if (!storage_.loses_space(type)) co_return std::nullopt;

        const Computable computable = co_await spell_out_calls(selection_, context_, operand);
        const std::vector<std::string> questions{"whatis &*(" + computable.text + ")",
                                                 "ptype *(" + computable.text + ")"};
        const std::vector<link::Reply> types = co_await selection_.read_console(context_, questions);
        // The debugger explains a mistake better in the text as it was typed.
        if (types[0].failed()) co_return std::nullopt;
        require_no_later_base(type, types[1].console);
        const std::string pointer = storage_.cast_pointer(type, operand, types[0].console);
        co_return is_followed ? "(*" + pointer + ")" : pointer;
    }

    Selection& selection_;
    const backend::Storage& storage_;
    Context context_;
    const expr::Tree& tree_;
};

}  // namespace

// The only element of an array literal is a value that the debugger holds itself. A repetition is read whole anyway.
std::string copy_if_cast(const backend::Storage& storage, const std::string& object) {
    return storage.has_cast_pointer(object) && !expr::split_repeat(object) ? "{(" + object + ")}[0]" : object;
}

Task<std::string> keep_spaces_in_casts(Selection& selection, const backend::Storage& storage, Context context,
                                       std::string expression) {
    const bool may_lose_space = expression.find_first_of("*&{") != std::string::npos || contains(expression, ".data");
    if (context.gpu_thread() == nullptr || !may_lose_space) co_return expression;
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root) co_return expression;
    CastRewriter rewriter(selection, storage, context, tree);
    const std::string rewritten = co_await rewriter.rewrite(*tree.root, false);
    co_return rewritten == tree.text(*tree.root) ? expression : rewritten;
}

}  // namespace gpudap::debugger
