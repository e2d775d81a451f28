#include "debugger/expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace gpudap::debugger {
namespace {

using Kind = ExpressionToken::Kind;

// Longest first.
constexpr std::array<std::string_view, 21> long_operators{"<<=", ">>=", "->", "++", "--", "<<", ">>",
                                                          "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                                          "-=",  "*=",  "/=", "%=", "&=", "|=", "^="};
constexpr std::array<std::string_view, 4> comparisons{"==", "!=", "<=", ">="};
/// Followed by a parenthesis, these run nothing.
constexpr std::array<std::string_view, 17> not_functions{
    "sizeof", "alignof", "_Alignof", "decltype", "typeof", "typeid",   "bool", "char", "short",
    "int",    "long",    "unsigned", "float",    "double", "noexcept", "and",  "or"};

template <std::size_t size>
bool is_one_of(std::string_view text, const std::array<std::string_view, size>& words) {
    return std::ranges::find(words, text) != words.end();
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
    // The debugger's own functions, such as $_streq, only compute.
    if (tokens[index].kind == Kind::name) return !is_one_of(text, not_functions) && !text.starts_with("$_");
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

}  // namespace

std::vector<ExpressionToken> tokenize(std::string_view expression) {
    std::vector<ExpressionToken> tokens;
    while (true) {
        expression.remove_prefix(std::min(expression.find_first_not_of(" \t\r\n"), expression.size()));
        if (expression.empty()) return tokens;
        tokens.push_back(first_token(expression));
        expression.remove_prefix(tokens.back().text.size());
    }
}

bool may_have_side_effects(std::string_view expression) {
    const std::vector<ExpressionToken> tokens = tokenize(expression);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string_view text = tokens[index].text;
        if (tokens[index].kind != Kind::punctuation) continue;
        if (text == "++" || text == "--" || (text.ends_with('=') && !is_one_of(text, comparisons))) return true;
        if (text == "(" && index > 0 && ends_callee(tokens, index - 1)) return true;
    }
    return false;
}

}  // namespace gpudap::debugger
