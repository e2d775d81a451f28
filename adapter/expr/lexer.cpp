#include "expr/lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/words.hpp"

namespace gpudap::expr {
namespace {

/// A symbol comes before any other that it starts with.
constexpr std::array<std::string_view, 24> long_symbols{"<<=", ">>=", "->*", "->", ".*", "::", "++", "--",
                                                        "<<",  ">>",  "<=",  ">=", "==", "!=", "&&", "||",
                                                        "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^="};

using Alternative = std::pair<std::string_view, std::string_view>;
constexpr std::array<Alternative, 11> alternative_tokens{{{"and", "&&"},
                                                          {"or", "||"},
                                                          {"not", "!"},
                                                          {"not_eq", "!="},
                                                          {"bitand", "&"},
                                                          {"bitor", "|"},
                                                          {"xor", "^"},
                                                          {"compl", "~"},
                                                          {"and_eq", "&="},
                                                          {"or_eq", "|="},
                                                          {"xor_eq", "^="}}};

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
           static_cast<unsigned char>(c) >= 0x80;
}

// C++ would take `0xe+1` for one malformed number, but the debugger adds.
std::size_t size_of_number(std::string_view text) {
    const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
    std::size_t size = 1;
    for (; size < text.size(); ++size) {
        const char c = text[size];
        const bool signs_exponent = (c == '+' || c == '-') && exponents.find(text[size - 1]) != std::string_view::npos;
        const bool separates_digits = c == '\'' && size + 1 < text.size() && is_word_character(text[size + 1]);
        if (!is_word_character(c) && c != '.' && !signs_exponent && !separates_digits) break;
    }
    return size;
}

using Extent = std::pair<Token::Kind, std::size_t>;

Extent measure_quoted(std::string_view text, std::size_t opening) {
    std::size_t at = opening + 1;
    while (at < text.size() && text[at] != text[opening]) at += text[at] == '\\' ? 2 : 1;
    if (at >= text.size()) return {Token::Kind::unclosed_quote, text.size()};
    return {text[opening] == '"' ? Token::Kind::string : Token::Kind::quoted, at + 1};
}

Extent measure_token(std::string_view text) {
    if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1])))
        return {Token::Kind::number, size_of_number(text)};
    const auto word_size = static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin());
    const bool quote_follows = word_size < text.size() && (text[word_size] == '"' || text[word_size] == '\'');
    if (quote_follows && is_one_of(text.substr(0, word_size), {"", "L", "u", "U", "u8"}))
        return measure_quoted(text, word_size);
    if (word_size > 0) return {Token::Kind::word, word_size};
    for (const std::string_view symbol : long_symbols) {
        if (text.starts_with(symbol)) return {Token::Kind::symbol, symbol.size()};
    }
    return {Token::Kind::symbol, 1};
}

Token token_from(std::string_view text, std::size_t offset) {
    const std::size_t begin = text.find_first_not_of(" \t\r\n", offset);
    if (begin == std::string_view::npos) return {};
    const auto [kind, size] = measure_token(text.substr(begin));
    const Token token{kind, text.substr(begin, size), {begin, begin + size}};
    if (kind != Token::Kind::word) return token;
    const auto* const alternative = std::ranges::find(alternative_tokens, token.text, &Alternative::first);
    if (alternative == alternative_tokens.end()) return token;
    return {Token::Kind::symbol, alternative->second, token.span};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
    std::vector<Token> tokens;
    for (Token token = token_from(text, 0); token.kind != Token::Kind::end; token = token_from(text, token.span.end))
        tokens.push_back(token);
    return tokens;
}

std::size_t size_of_group(std::string_view text) {
    int depth = 0;
    for (Token token = token_from(text, 0); token.kind != Token::Kind::end; token = token_from(text, token.span.end)) {
        if (is_one_of(token.text, {"(", "[", "{"})) ++depth;
        if (is_one_of(token.text, {")", "]", "}"})) --depth;
        if (depth == 0) return token.span.end;
    }
    return text.size();
}

}  // namespace gpudap::expr
