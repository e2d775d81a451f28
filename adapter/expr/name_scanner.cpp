#include "expr/name_scanner.hpp"

#include <algorithm>

#include "base/words.hpp"
#include "expr/operators.hpp"
#include "expr/types.hpp"

namespace gpudap::expr {
namespace {

/// A failed try may be repeated from each level that it went through, so this also bounds the time.
constexpr std::size_t max_type_depth = 32;

bool is_type_keyword(std::string_view word) {
    return is_one_of(word, {"void", "bool", "char", "wchar_t", "char8_t", "char16_t", "char32_t", "short", "int",
                            "long", "signed", "unsigned", "float", "double", "__int128", "_Complex"});
}

bool is_qualifier(std::string_view word) {
    return is_one_of(word, {"const", "volatile", "__restrict", "__restrict__", "_Atomic"});
}

bool is_tag(std::string_view word) {
    return is_one_of(word, {"struct", "class", "union", "enum", "typename"});
}

bool is_typeof(std::string_view word) {
    return is_one_of(word, {"decltype", "typeof", "__typeof", "__typeof__"});
}

bool is_identifier(const Token& token) {
    const std::string_view word = token.text;
    return token.kind == Token::Kind::word && !word.starts_with('$') && !is_type_keyword(word) && !is_qualifier(word) &&
           !is_tag(word) && !is_type_query(word) && !is_named_cast(word) &&
           !is_one_of(word, {"true", "false", "nullptr"});
}

/// The debugger takes single quotes around more than one character for a name.
bool is_quoted_name(const Token& token) {
    return token.kind == Token::Kind::quoted && token.text[0] == '\'' && token.text.size() > 3 && token.text[1] != '\\';
}

}  // namespace

bool starts_operand(const Token& token) {
    if (token.kind != Token::Kind::symbol) return token.kind != Token::Kind::end;
    return is_one_of(token.text, {"(", "{", "::"}) || prefix_operator(token.text).has_value();
}

bool is_named_cast(std::string_view word) {
    return is_one_of(word, {"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"});
}

bool is_type_query(std::string_view word) {
    return is_one_of(word, {"sizeof", "alignof", "_Alignof", "__alignof__", "typeid", "noexcept"}) || is_typeof(word);
}

NameScanner::NameScanner(std::string_view source, std::span<const std::string> type_names)
    : source_(source), type_names_(type_names) {
    for (const Token& each : tokenize(source)) {
        tokens_.push_back(each);
        if (each.text != ">>") continue;
        const std::size_t middle = --tokens_.back().span.end;
        tokens_.push_back({Token::Kind::symbol, ">", {middle, middle + 1}});
    }
    tokens_.push_back({.span = {source.size(), source.size()}});

    closers_.resize(tokens_.size());
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
        if (is(at, "(")) open.push_back(at);
        if (!is(at, ")") || open.empty()) continue;
        closers_[open.back()] = at;
        open.pop_back();
    }
}

const Token& NameScanner::token(std::size_t at) const {
    return tokens_[std::min(at, tokens_.size() - 1)];
}

bool NameScanner::is_known_type(std::size_t at, std::size_t end) const {
    const std::string_view text = Span{token(at).span.begin, token(end - 1).span.end}.in(source_);
    return standard_typedef(text).has_value() || std::ranges::find(type_names_, text) != type_names_.end();
}

std::optional<std::size_t> NameScanner::simple_type(std::size_t at) const {
    const std::optional<Type> found = specifiers(at, 0);
    return found && found->form == Form::type ? std::optional(found->end) : std::nullopt;
}

std::optional<NameScanner::Type> NameScanner::type(std::size_t at, std::size_t depth) const {
    const std::optional<Type> base = depth < max_type_depth ? specifiers(at, depth) : std::nullopt;
    if (!base) return std::nullopt;
    const std::size_t end = after_declarator(base->end, depth);
    if (end == base->end) return base;
    return Type{end, base->form != Form::type && is(base->end, "[") ? Form::likely_value : Form::type};
}

std::optional<NameScanner::Type> NameScanner::specifiers(std::size_t at, std::size_t depth) const {
    const std::size_t start = at;
    at = after_qualifiers(at);
    if (is_type_keyword(token(at).text)) {
        while (is_type_keyword(token(at).text)) at = after_qualifiers(at + 1);
        return Type{at, Form::type};
    }
    if (is_typeof(token(at).text) && is(at + 1, "(") && closers_[at + 1] != 0)
        return Type{after_qualifiers(closers_[at + 1] + 1), Form::type};

    if (is_tag(token(at).text)) ++at;
    const std::optional<std::size_t> name_end = name(at, depth, true);
    if (!name_end) return std::nullopt;
    const std::size_t end = after_qualifiers(*name_end);
    if (at > start || is_known_type(at, *name_end) || is_qualifier(token(*name_end).text)) return Type{end, Form::type};
    // In `first@count`, the count has the form of an address space.
    return Type{end, end == *name_end ? Form::name : Form::likely_value};
}

std::size_t NameScanner::after_qualifiers(std::size_t at) const {
    while (true) {
        const bool is_address_space = is(at, "@") && token(at + 1).kind == Token::Kind::word;
        if (!is_address_space && !is_qualifier(token(at).text)) return at;
        at += is_address_space ? 2 : 1;
    }
}

std::size_t NameScanner::after_pointers(std::size_t at) const {
    while (true) {
        const bool points_to_member = is_identifier(token(at)) && is(at + 1, "::") && is(at + 2, "*");
        if (!points_to_member && !is_one_of(token(at).text, {"*", "&", "&&"})) return at;
        at = after_qualifiers(at + (points_to_member ? 3 : 1));
    }
}

std::size_t NameScanner::after_declarator(std::size_t at, std::size_t depth) const {
    at = after_pointers(at);
    // Outside a template's arguments, `float(x)` converts. So a function type needs a part such as `(*)` there.
    bool takes_parameters = depth > 0;
    if (is(at, "(") && after_pointers(at + 1) > at + 1 && depth < max_type_depth) {
        const std::size_t inner_end = after_declarator(at + 1, depth + 1);
        if (!is(inner_end, ")")) return at;
        at = inner_end + 1;
        takes_parameters = true;
    }
    if (takes_parameters && is(at, "(")) return parameters(at, depth + 1).value_or(at);
    while (is(at, "[")) {
        const std::size_t closer = token(at + 1).kind == Token::Kind::number ? at + 2 : at + 1;
        if (!is(closer, "]")) break;
        at = closer + 1;
    }
    return at;
}

std::optional<std::size_t> NameScanner::parameters(std::size_t at, std::size_t depth) const {
    if (is(at + 1, ")")) return after_qualifiers(at + 2);
    do {
        const bool is_ellipsis = is(at + 1, ".") && is(at + 2, ".") && is(at + 3, ".");
        const std::optional<Type> parameter = is_ellipsis ? Type{at + 4} : type(at + 1, depth);
        if (!parameter) return std::nullopt;
        at = parameter->end;
    } while (is(at, ","));
    return is(at, ")") ? std::optional(after_qualifiers(at + 1)) : std::nullopt;
}

std::optional<std::size_t> NameScanner::name(std::size_t at, std::size_t depth, bool in_type) const {
    if (is(at, "::")) ++at;
    while (true) {
        const std::optional<std::size_t> part_end = name_part(at);
        if (!part_end) return std::nullopt;
        at = *part_end;
        const std::optional<Type> arguments = is(at, "<") ? template_arguments(at, depth + 1) : std::nullopt;
        if (arguments && (in_type || is_template_in_expression(at, *arguments))) at = arguments->end;
        // The debugger reaches a function's static variable as `f(int)::count`.
        if (is(at, "(") && closers_[at] != 0 && is(closers_[at] + 1, "::")) at = closers_[at] + 1;
        if (!is(at, "::")) return at;
        ++at;
    }
}

std::optional<std::size_t> NameScanner::name_part(std::size_t at) const {
    if (is(at, "operator") && token(at + 1).kind == Token::Kind::symbol) {
        const bool takes_two = (is(at + 1, "(") && is(at + 2, ")")) || (is(at + 1, "[") && is(at + 2, "]"));
        return at + (takes_two || is(at + 1, ">>") ? 3 : 2);
    }
    if (is_identifier(token(at)) || is_quoted_name(token(at))) return at + 1;
    if (token(at).kind == Token::Kind::quoted && is(at + 1, "::")) return at + 1;
    const bool may_be_destructor = at > 0 && is_one_of(token(at - 1).text, {"::", ".", "->"});
    if (may_be_destructor && is(at, "~") && is_identifier(token(at + 1))) return at + 2;
    if (is(at, "(") && is(at + 1, "anonymous") && is(at + 2, "namespace") && is(at + 3, ")")) return at + 4;
    return std::nullopt;
}

// The result has the form `type` if any argument has.
std::optional<NameScanner::Type> NameScanner::template_arguments(std::size_t at, std::size_t depth) const {
    if (closes_arguments(at + 1)) return Type{at + 2, Form::type};
    Form form = Form::name;
    do {
        const std::optional<Type> argument = template_argument(at + 1, depth);
        if (!argument) return std::nullopt;
        if (argument->form == Form::type) form = Form::type;
        at = argument->end;
    } while (is(at, ","));
    return closes_arguments(at) ? std::optional(Type{at + 1, form}) : std::nullopt;
}

// The debugger finds an instance only by the name that the compiler gave it, in which every value is a plain constant.
// This is why `a < b && c > (d)` holds no template.
std::optional<NameScanner::Type> NameScanner::template_argument(std::size_t at, std::size_t depth) const {
    if (const std::optional<Type> found = type(at, depth)) {
        const bool may_be_call = is(found->end - 1, ")") && !is_type_keyword(token(at).text);
        return may_be_call ? Type{found->end, Form::likely_value} : found;
    }
    if (is(at, "(") && closers_[at] != 0) at = closers_[at] + 1;
    if (is(at, "&")) {
        const std::optional<Type> object = type(at + 1, depth);
        return object ? std::optional(Type{object->end}) : std::nullopt;
    }
    if (is(at, "-")) ++at;
    const bool is_constant = token(at).kind == Token::Kind::number || token(at).kind == Token::Kind::quoted ||
                             is_one_of(token(at).text, {"true", "false", "nullptr"});
    return is_constant ? std::optional(Type{at + 1}) : std::nullopt;
}

bool NameScanner::is_template_in_expression(std::size_t opening, const Type& arguments) const {
    const Token& next = token(arguments.end);
    if (arguments.form == Form::type || next.text == "::") return true;
    // The debugger also takes a `<` for a template's only if it touches the name.
    const bool touches_name = token(opening - 1).span.end == token(opening).span.begin;
    const bool splits_shift = is(arguments.end - 1, ">>");
    return touches_name && !splits_shift && (next.text == "(" || !starts_operand(next));
}

}  // namespace gpudap::expr
