// A tree keeps the place of each part in the user's text, so that a rewrite can splice that text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/lexer.hpp"
#include "expr/operators.hpp"

namespace gpudap::expr {

/// No tree is deeper than this, so code that walks one may recurse.
constexpr std::size_t max_depth = 256;

struct Node {
    /// Each comment shows the kind's form. The capital letters are its operands, in order, and T is a `type`.
    enum class Kind : std::uint8_t {
        name,               // i   ns::table<3>::size   'file.cu'::count
        debugger_variable,  // $pc   $1   $_streq
        literal,            // 1u   0.5f   'c'   "text"   true   nullptr
        type,               // const @global float *
        group,              // (A)
        array,              // {A, B, ...}
        prefix,             // -A
        postfix,            // A++
        binary,             // A + B   A@B   A, B
        assignment,         // A = B   A += B
        conditional,        // A ? B : C
        subscript,          // A[B]
        call,               // A(B, ...)
        member,             // A.name   A->name
        cast,               // (T)A
        cast_or_call,       // (A)(B), where the name A may be a type or a function
        functional_cast,    // T(A)
        named_cast,         // static_cast<T>(A)
        object_at,          // {T}A
        type_query,         // sizeof(T)   sizeof A   alignof(T)   typeid(A)
    };

    Kind kind = Kind::name;
    Operator operation = Operator::none;
    Span span;
    /// This is the place of the node's own word: its operator, its keyword or the name of its member.
    Span word;
    std::vector<Node> operands;
    /// This counts the nodes on the longest way down, including this one.
    std::size_t height = 1;

    bool is(Kind other_kind, Operator other_operation) const {
        return kind == other_kind && operation == other_operation;
    }
    const Node& without_brackets() const { return kind == Kind::group ? operands[0].without_brackets() : *this; }
};

struct SyntaxError {
    std::size_t offset = 0;
    /// The message is a sentence that names the column.
    std::string message;
    bool is_too_deep = false;
};

struct Tree {
    std::string source;
    /// Text that does not parse has no root, and `error` says why.
    std::optional<Node> root;
    SyntaxError error;
    /// These names stand in brackets before `*` or `&`, as in `(real)*p`. The parser took them for variables, and
    /// the tree would differ if they were types.
    std::vector<std::string> possible_types;

    std::string_view text(Span span) const { return span.in(source); }
    std::string_view text(const Node& node) const { return text(node.span); }
};

/// This calls `visit` on the node and all below it. A node comes before its operands, and those go from left to right.
template <typename Visit>
void for_each_node(const Node& node, const Visit& visit) {
    visit(node);
    for (const Node& operand : node.operands) for_each_node(operand, visit);
}

}  // namespace gpudap::expr
