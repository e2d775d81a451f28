// The parser cannot look a name up, so it tries whether tokens have the form of a type or a template's arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/lexer.hpp"

namespace gpudap::expr {

/// A scanner finds where a name or a type ends. It builds nothing and never goes back, so a failed try is cheap.
/// Positions are indices of tokens, and an end is the first position after what was found.
class NameScanner {
public:
    enum class Form : std::uint8_t {
        /// A lone name, such as `real`, may be a type or a value.
        name,
        /// Text such as `a[3]` may be either too, but is a type only where no value fits.
        likely_value,
        /// Text such as `int` or `real *` can only be a type.
        type,
    };

    struct Type {
        std::size_t end = 0;
        Form form = Form::name;
    };

    /// The scanner keeps views of both arguments.
    NameScanner(std::string_view source, std::span<const std::string> type_names);

    /// Any position after the last token gives a token of the kind `end`. A `>>` takes two positions, since it may
    /// close two lists: the first has the text ">>" and the second ">".
    const Token& token(std::size_t at) const;

    std::optional<Type> type(std::size_t at) const { return type(at, 0); }
    /// This finds the end of a type that has no declarator, and is certainly a type.
    std::optional<std::size_t> simple_type(std::size_t at) const;
    /// This finds the end of a name in an expression, where `<` may also compare.
    std::optional<std::size_t> value_name(std::size_t at) const { return name(at, 0, false); }

private:
    bool is(std::size_t at, std::string_view text) const { return token(at).text == text; }
    bool closes_arguments(std::size_t at) const { return is(at, ">") || is(at, ">>"); }
    bool is_known_type(std::size_t at, std::size_t end) const;

    std::optional<Type> type(std::size_t at, std::size_t depth) const;
    std::optional<Type> specifiers(std::size_t at, std::size_t depth) const;
    std::size_t after_qualifiers(std::size_t at) const;
    std::size_t after_pointers(std::size_t at) const;
    std::size_t after_declarator(std::size_t at, std::size_t depth) const;
    std::optional<std::size_t> parameters(std::size_t at, std::size_t depth) const;

    std::optional<std::size_t> name(std::size_t at, std::size_t depth, bool in_type) const;
    std::optional<std::size_t> name_part(std::size_t at) const;
    std::optional<Type> template_arguments(std::size_t at, std::size_t depth) const;
    std::optional<Type> template_argument(std::size_t at, std::size_t depth) const;
    bool is_template_in_expression(std::size_t opening, const Type& arguments) const;

    std::string_view source_;
    std::span<const std::string> type_names_;
    std::vector<Token> tokens_;
    /// For each `(` this holds the position of its `)`, or 0 if it has none.
    std::vector<std::size_t> closers_;
};

/// This tells whether the token can begin an operand. Some that can, such as `-`, can also follow one.
bool starts_operand(const Token& token);
bool is_named_cast(std::string_view word);
bool is_type_query(std::string_view word);

}  // namespace gpudap::expr
