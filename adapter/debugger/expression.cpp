#include "debugger/expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

using Kind = ExpressionToken::Kind;

// Longest first.
constexpr std::array<std::string_view, 21> long_operators{"<<=", ">>=", "->", "++", "--", "<<", ">>",
                                                          "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                                          "-=",  "*=",  "/=", "%=", "&=", "|=", "^="};

bool is_comparison(std::string_view symbol) {
    return is_one_of(symbol, {"==", "!=", "<=", ">="});
}

/// Whether a parenthesis after this name runs nothing.
bool only_computes(std::string_view name) {
    // The debugger's own functions are such as $_streq.
    if (name.starts_with("$_")) return name != "$_shell";
    return is_one_of(name, {"sizeof", "alignof", "_Alignof", "decltype", "typeof", "typeid", "bool", "char", "short",
                            "int", "long", "unsigned", "float", "double", "noexcept", "and", "or"});
}

bool is_name_character(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' ||
           static_cast<unsigned char>(c) >= 0x80;
}

std::size_t quoted_size(std::string_view text) {
    std::size_t size = 1;
    while (size < text.size() && text[size] != text[0]) size += text[size] == '\\' ? 2 : 1;
    return std::min(size + 1, text.size());
}

ExpressionToken first_token(std::string_view text) {
    if (text[0] == '"' || text[0] == '\'') return {Kind::literal, text.substr(0, quoted_size(text))};
    const bool number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
    std::size_t size = 0;
    while (size < text.size()) {
        if (text.substr(size).starts_with("::")) {
            size += 2;
        } else if (is_name_character(text[size]) || (number && text[size] == '.')) {
            ++size;
        } else {
            break;
        }
    }
    if (size > 0) return {number ? Kind::literal : Kind::name, text.substr(0, size)};
    for (const std::string_view symbol : long_operators) {
        if (text.starts_with(symbol)) return {Kind::punctuation, text.substr(0, symbol.size())};
    }
    return {Kind::punctuation, text.substr(0, 1)};
}

/// The index of the `opener` that the token at `close` matches, or `close` itself if there is none.
std::size_t opening_of(const std::vector<ExpressionToken>& tokens, std::size_t close, std::string_view opener) {
    int depth = 0;
    for (std::size_t index = close + 1; index-- > 0;) {
        if (tokens[index].text == tokens[close].text) ++depth;
        if (tokens[index].text == opener && --depth == 0) return index;
    }
    return close;
}

/// Whether the token at `index` ends something that a following parenthesis would call.
bool ends_callee(const std::vector<ExpressionToken>& tokens, std::size_t index) {
    const std::string_view text = tokens[index].text;
    if (tokens[index].kind == Kind::name) return !only_computes(text);
    if (text == ">") {
        const std::size_t open = opening_of(tokens, index, "<");
        return open != index && open > 0 && tokens[open - 1].kind == Kind::name &&
               !tokens[open - 1].text.ends_with("_cast");
    }
    if (text == ")") {
        // `(*pointer)(1)` and `((int (*)(int))f)(1)` call; `(float)(1)` casts.
        const std::size_t open = opening_of(tokens, index, "(");
        return open != index && (tokens[open + 1].text == "*" || tokens[open + 1].text == "(");
    }
    return text == "]";
}

/// A name or something in brackets, followed only by members and subscripts.
bool is_postfix_chain(const std::vector<ExpressionToken>& tokens) {
    int depth = 0;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string_view text = tokens[index].text;
        const bool wants_name = index == 0 || is_one_of(tokens[index - 1].text, {".", "->"});
        const bool fits = wants_name ? tokens[index].kind == Kind::name || (index == 0 && text == "(")
                                     : is_one_of(text, {".", "->", "["});
        if (depth == 0 && !fits) return false;
        depth += depth_change(text);
    }
    return depth == 0 && !tokens.empty();
}

}  // namespace

int depth_change(std::string_view token) {
    if (is_one_of(token, {"(", "[", "{"})) return 1;
    return is_one_of(token, {")", "]", "}"}) ? -1 : 0;
}

std::vector<ExpressionToken> tokenize(std::string_view expression) {
    std::vector<ExpressionToken> tokens;
    while (true) {
        expression.remove_prefix(std::min(expression.find_first_not_of(" \t\r\n"), expression.size()));
        if (expression.empty()) return tokens;
        tokens.push_back(first_token(expression));
        expression.remove_prefix(tokens.back().text.size());
    }
}

bool is_assignment(const ExpressionToken& token) {
    const std::string_view text = token.text;
    return token.kind == Kind::punctuation &&
           (text == "++" || text == "--" || (text.ends_with('=') && !is_comparison(text)));
}

bool may_have_side_effects(std::string_view expression) {
    const std::vector<ExpressionToken> tokens = tokenize(expression);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string_view text = tokens[index].text;
        if (tokens[index].kind != Kind::punctuation) continue;
        if (is_assignment(tokens[index])) return true;
        if (text == "(" && index > 0 && ends_callee(tokens, index - 1)) return true;
    }
    return false;
}

std::string as_operand(const std::string& expression) {
    return is_postfix_chain(tokenize(expression)) ? expression : "(" + expression + ")";
}

std::optional<std::pair<std::string, std::string>> split_at(std::string_view expression, std::string_view symbol) {
    std::optional<std::size_t> found;
    int depth = 0;
    for (const ExpressionToken& token : tokenize(expression)) {
        depth += depth_change(token.text);
        if (depth == 0 && token.text == symbol && !found) {
            found = token.text.data() - expression.data();
        } else if (depth == 0 && token.text == ",") {
            return std::nullopt;
        }
    }
    if (!found) return std::nullopt;
    return std::pair(std::string(mi::trim(expression.substr(0, *found))),
                     std::string(mi::trim(expression.substr(*found + symbol.size()))));
}

std::string expand_count_suffix(const std::string& expression) {
    const auto sides = split_at(expression, ",");
    if (!sides || may_have_side_effects(expression)) return expression;
    const auto& [pointer, count] = *sides;
    const bool bracketed = count.starts_with('[') && count.ends_with(']');
    if (!bracketed && tokenize(count).size() != 1) return expression;
    return as_operand(pointer) + "[0]@" + (bracketed ? "(" + count.substr(1, count.size() - 2) + ")" : count);
}

std::size_t size_of_group(std::string_view text) {
    int depth = 0;
    for (const ExpressionToken& token : tokenize(text)) {
        depth += depth_change(token.text);
        if (depth == 0) return static_cast<std::size_t>(token.text.data() - text.data()) + token.text.size();
    }
    return text.size();
}

}  // namespace gpudap::debugger
