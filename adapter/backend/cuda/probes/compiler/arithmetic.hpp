// These functions write C++'s arithmetic in PTX. A signed result wraps around, as it does in the debugger. Any other
// undefined behaviour raises doubt, and an operator that does not take such operands is refused.
#pragma once

#include <string>
#include <string_view>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "expr/value.hpp"

namespace gpudap::backend::probes {

struct Number {
    expr::Type type = expr::Type::signed_int;
    /// A `bool` is in a predicate. Other types of less than 32 bits are extended to that.
    std::string held_in;
};

PtxWriter::Width width_of(expr::Type type);
/// The suffix is that of the type's register, such as ".s32" for a `short`.
std::string suffix_of(expr::Type type);

/// This writes an instruction that gives a value of the type, with the type's suffix after its opcode.
Number compute(PtxWriter& writer, expr::Type type, std::string_view opcode, PtxWriter::Operands operands);
Number constant(PtxWriter& writer, const expr::Value& value);
Number convert(PtxWriter& writer, const Number& number, expr::Type type);
/// The result is a predicate.
std::string truth_of(PtxWriter& writer, const Number& number);

Number apply(PtxWriter& writer, expr::Operator operation, const Number& operand);
/// This does not take `&&`, `||` and the comma.
Number apply(PtxWriter& writer, expr::Operator operation, const Number& left, const Number& right);
Number select(PtxWriter& writer, const std::string& predicate, const Number& if_true, const Number& if_false);

}  // namespace gpudap::backend::probes
