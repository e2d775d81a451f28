#include "expr/names.hpp"

#include "base/words.hpp"
#include "expr/parser.hpp"

namespace gpudap::expr {
namespace {

std::vector<Span> words_that_may_be_names(std::string_view text) {
    std::vector<Span> names;
    std::string_view previous;
    for (const Token& token : tokenize(text)) {
        if (token.kind == Token::Kind::word && !token.text.starts_with('$') && previous != "." && previous != "->")
            names.push_back(token.span);
        previous = token.text;
    }
    return names;
}

std::vector<MemberOfName> words_joined_by_dots(std::string_view text) {
    const std::vector<Token> tokens = tokenize(text);
    std::vector<MemberOfName> found;
    for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
        const bool is_free = at == 0 || !is_one_of(tokens[at - 1].text, {".", "->", "::"});
        if (is_free && tokens[at].kind == Token::Kind::word && tokens[at + 1].text == "." &&
            tokens[at + 2].kind == Token::Kind::word)
            found.push_back({tokens[at].span, tokens[at + 2].span});
    }
    return found;
}

}  // namespace

std::vector<Span> free_names(const Tree& tree) {
    if (!tree.root) return words_that_may_be_names(tree.source);
    std::vector<Span> names;
    for_each_node(*tree.root, [&names](const Node& node) {
        if (node.kind == Node::Kind::name) names.push_back(node.span);
    });
    return names;
}

std::optional<std::string> path_of(const Tree& tree, const Node& node) {
    if (node.kind == Node::Kind::name || node.kind == Node::Kind::debugger_variable)
        return std::string(tree.text(node));
    if (!node.is(Node::Kind::member, Operator::dot)) return std::nullopt;
    std::optional<std::string> path = path_of(tree, node.operands[0]);
    if (path) path->append(".").append(tree.text(node.word));
    return path;
}

std::vector<MemberOfName> members_of_names(const Tree& tree) {
    if (!tree.root) return words_joined_by_dots(tree.source);
    std::vector<MemberOfName> found;
    for_each_node(*tree.root, [&found](const Node& node) {
        if (node.is(Node::Kind::member, Operator::dot) && node.operands[0].kind == Node::Kind::name)
            found.push_back({node.operands[0].span, node.word});
    });
    return found;
}

std::string substitute(std::string_view source, std::span<const Replacement> replacements) {
    std::string result;
    std::size_t copied = 0;
    for (const Replacement& replacement : replacements) {
        result.append(Span{copied, replacement.span.begin}.in(source)).append(replacement.text);
        copied = replacement.span.end;
    }
    return result.append(source.substr(copied));
}

std::vector<std::string> names_in(std::string_view expression) {
    std::vector<std::string> names;
    for (const Span name : free_names(parse(expression))) names.emplace_back(name.in(expression));
    return names;
}

std::string with_names_replaced(std::string_view source, const std::map<std::string, std::string>& expressions) {
    const Tree tree = parse(source);
    if (!tree.root) return std::string(source);
    std::vector<Replacement> replacements;
    for_each_node(*tree.root, [&](const Node& node) {
        if (node.kind != Node::Kind::name && node.kind != Node::Kind::debugger_variable) return;
        if (const auto found = expressions.find(std::string(tree.text(node))); found != expressions.end())
            replacements.push_back({node.span, "(" + found->second + ")"});
    });
    return substitute(source, replacements);
}

}  // namespace gpudap::expr
