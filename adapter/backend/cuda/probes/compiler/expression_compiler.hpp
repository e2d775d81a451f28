#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "backend/cuda/probes/compiler/operands.hpp"
#include "expr/maths.hpp"
#include "expr/tree.hpp"

namespace gpudap::backend::probes {

/// This writes the PTX that computes a user's expression just before one instruction. The PTX has no effect on the
/// program, and no branch that could split a warp. An expression that needs more than that is refused.
class ExpressionCompiler {
public:
    ExpressionCompiler(PtxWriter& writer, const DebugInfo& debug_info, std::size_t instruction);

    /// The result is a predicate.
    std::string compile_condition(std::string_view text);
    /// This takes only what prints as a plain number, since an enumeration or a pointer prints as more than its value.
    Number compile_number(std::string_view text);

private:
    Operand compile_text(std::string_view text);
    Operand compile(const expr::Node& node);
    std::string truth(const expr::Node& node);

    std::optional<Operand> find_variable(std::string_view name);
    std::optional<Operand> find_coordinate(const expr::Node& node);
    std::optional<expr::MathsFunction> find_maths(std::string_view name) const;
    SharedType find_type(std::string_view text) const;
    SharedType require_type(const expr::Node& node) const;

    Operand name(const expr::Node& node);
    Operand launch_number();
    Operand member(const expr::Node& node);
    Operand prefix(const expr::Node& node);
    Operand binary(const expr::Node& node);
    Operand conditional(const expr::Node& node);
    Operand call(const expr::Node& node);
    Number maths_argument(const expr::Node& node, expr::MathsFunction function);
    Operand element_count(const expr::Node& callee);
    Operand size_of(const expr::Node& node);

    PtxWriter& writer_;
    const DebugInfo& debug_info_;
    std::size_t instruction_;
    GuardedMemory memory_;
    Operands operands_{writer_, memory_};
    expr::Tree tree_;
};

}  // namespace gpudap::backend::probes
