#include "backend/cuda/probes/compiler/arithmetic.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

using expr::Operator;
using expr::Type;

int register_bits(Type type) {
    return expr::size_of(type) == 8 ? 64 : 32;
}

std::string bits_suffix(Type type) {
    return fmt::format(".b{}", register_bits(type));
}

std::string spelled(const expr::Value& value) {
    if (value.type == Type::single_float)
        return fmt::format("0f{:08X}", std::bit_cast<std::uint32_t>(static_cast<float>(value.real)));
    if (value.type == Type::double_float) return fmt::format("0d{:016X}", std::bit_cast<std::uint64_t>(value.real));
    const auto bits = static_cast<std::uint64_t>(value.integer);
    return fmt::format("{:#x}", register_bits(value.type) == 64 ? bits : bits & UINT32_MAX);
}

Number integer_to_integer(PtxWriter& writer, const Number& number, Type type) {
    std::string held_in = number.held_in;
    if (register_bits(type) > register_bits(number.type))
        held_in =
            writer.compute(width_of(type), expr::is_signed(number.type) ? "cvt.s64.s32" : "cvt.u64.u32", {held_in});
    if (register_bits(type) < register_bits(number.type))
        held_in = writer.compute(width_of(type), "cvt.u32.u64", {held_in});
    if (expr::size_of(type) < 4)
        held_in = writer.compute(
            width_of(type), fmt::format("cvt.{0}32.{0}{1}", expr::is_signed(type) ? 's' : 'u', 8 * expr::size_of(type)),
            {held_in});
    return {type, held_in};
}

Number floating_to_integer(PtxWriter& writer, const Number& number, Type type) {
    const Number whole = compute(writer, number.type, "cvt.rzi" + suffix_of(number.type), {number.held_in});
    const double end = std::ldexp(1.0, (8 * expr::size_of(type)) - (expr::is_signed(type) ? 1 : 0));
    const std::string lowest = spelled({.type = number.type, .real = expr::is_signed(type) ? -end : 0});
    writer.doubt_if(writer.test("setp.ltu" + suffix_of(number.type), {whole.held_in, lowest}));
    writer.doubt_if(
        writer.test("setp.ge" + suffix_of(number.type), {whole.held_in, spelled({.type = number.type, .real = end})}));
    return {type,
            writer.compute(width_of(type), "cvt.rzi" + suffix_of(type) + suffix_of(number.type), {whole.held_in})};
}

std::optional<std::string_view> comparison_for(Operator operation, Type type) {
    switch (operation) {
        case Operator::less: return "setp.lt";
        case Operator::at_most: return "setp.le";
        case Operator::greater: return "setp.gt";
        case Operator::at_least: return "setp.ge";
        case Operator::equal: return "setp.eq";
        case Operator::not_equal: return expr::is_floating(type) ? "setp.neu" : "setp.ne";
        default: return std::nullopt;
    }
}

Number shifted(PtxWriter& writer, Operator operation, const Number& number, const Number& count) {
    const Number wide_count = convert(writer, count, Type::unsigned_long);
    writer.doubt_if(writer.test("setp.ge.u64", {wide_count.held_in, std::to_string(register_bits(number.type))}));
    const std::string opcode =
        operation == Operator::shift_left ? "shl" + bits_suffix(number.type) : "shr" + suffix_of(number.type);
    const Number places = convert(writer, count, Type::unsigned_int);
    return {number.type, writer.compute(width_of(number.type), opcode, {number.held_in, places.held_in})};
}

void doubt_bad_division(PtxWriter& writer, const Number& left, const Number& right) {
    const std::string equals = "setp.eq" + suffix_of(left.type);
    writer.doubt_if(writer.test(equals, {right.held_in, "0"}));
    if (!expr::is_signed(left.type)) return;
    const std::string is_lowest =
        writer.test(equals, {left.held_in, spelled({left.type, expr::Wide{1} << (register_bits(left.type) - 1)})});
    writer.doubt_if(writer.both(is_lowest, writer.test(equals, {right.held_in, "-1"})));
}

/// A rounding mode keeps the assembler from fusing two operations into one.
std::string arithmetic_opcode(Operator operation, Type type) {
    const std::string rounded = expr::is_floating(type) ? ".rn" + suffix_of(type) : suffix_of(type);
    switch (operation) {
        case Operator::add: return "add" + rounded;
        case Operator::subtract: return "sub" + rounded;
        case Operator::multiply: return (expr::is_floating(type) ? "mul" : "mul.lo") + rounded;
        case Operator::divide: return "div" + rounded;
        case Operator::remainder: return "rem" + rounded;
        case Operator::bit_and: return "and" + bits_suffix(type);
        case Operator::bit_or: return "or" + bits_suffix(type);
        default: return "xor" + bits_suffix(type);
    }
}

}  // namespace

PtxWriter::Width width_of(Type type) {
    if (type == Type::boolean) return PtxWriter::Width::predicate;
    return register_bits(type) == 64 ? PtxWriter::Width::bits64 : PtxWriter::Width::bits32;
}

std::string suffix_of(Type type) {
    if (type == Type::boolean) return ".pred";
    const char integer = expr::is_signed(type) ? 's' : 'u';
    return fmt::format(".{}{}", expr::is_floating(type) ? 'f' : integer, register_bits(type));
}

Number compute(PtxWriter& writer, Type type, std::string_view opcode, PtxWriter::Operands operands) {
    return {type, writer.compute(width_of(type), std::string(opcode) + suffix_of(type), operands)};
}

Number constant(PtxWriter& writer, const expr::Value& value) {
    return compute(writer, value.type, "mov", {spelled(value)});
}

std::string truth_of(PtxWriter& writer, const Number& number) {
    if (number.type == Type::boolean) return number.held_in;
    return writer.test((expr::is_floating(number.type) ? "setp.neu" : "setp.ne") + suffix_of(number.type),
                       {number.held_in, spelled({number.type})});
}

Number convert(PtxWriter& writer, const Number& number, Type type) {
    if (number.type == type) return number;
    if (type == Type::boolean) return {type, truth_of(writer, number)};
    if (number.type == Type::boolean)
        return compute(writer, type, "selp", {spelled({type, 1, 1}), spelled({type}), number.held_in});
    if (!expr::is_floating(type))
        return expr::is_floating(number.type) ? floating_to_integer(writer, number, type)
                                              : integer_to_integer(writer, number, type);
    const bool is_exact = number.type == Type::single_float;
    return {type,
            writer.compute(width_of(type), (is_exact ? "cvt" : "cvt.rn") + suffix_of(type) + suffix_of(number.type),
                           {number.held_in})};
}

Number apply(PtxWriter& writer, Operator operation, const Number& operand) {
    const std::optional<Type> type = expr::result_type(operation, operand.type);
    if (!type) refuse("an operator does not take such a value");
    Number number = convert(writer, operand, *type);
    if (operation == Operator::plus) return number;
    if (operation == Operator::logical_not) return {*type, writer.negated(number.held_in)};
    if (operation == Operator::complement)
        return {*type, writer.compute(width_of(*type), "not" + bits_suffix(*type), {number.held_in})};
    if (expr::is_floating(*type)) return compute(writer, *type, "neg", {number.held_in});
    return compute(writer, *type, "sub", {"0", number.held_in});
}

Number apply(PtxWriter& writer, Operator operation, const Number& left, const Number& right) {
    const std::optional<Type> type = expr::result_type(operation, left.type, right.type);
    if (!type) refuse("an operator does not take such values");
    if (operation == Operator::shift_left || operation == Operator::shift_right)
        return shifted(writer, operation, convert(writer, left, *type), right);

    const Type common = expr::common_type(left.type, right.type);
    const Number first = convert(writer, left, common);
    const Number second = convert(writer, right, common);
    if (const std::optional<std::string_view> comparison = comparison_for(operation, common))
        return {Type::boolean,
                writer.test(std::string(*comparison) + suffix_of(common), {first.held_in, second.held_in})};
    if (!expr::is_floating(common) && (operation == Operator::divide || operation == Operator::remainder))
        doubt_bad_division(writer, first, second);
    return {common,
            writer.compute(width_of(common), arithmetic_opcode(operation, common), {first.held_in, second.held_in})};
}

Number select(PtxWriter& writer, const std::string& predicate, const Number& if_true, const Number& if_false) {
    const Type type = if_true.type == if_false.type ? if_true.type : expr::common_type(if_true.type, if_false.type);
    const Number first = convert(writer, if_true, type);
    const Number second = convert(writer, if_false, type);
    if (type != Type::boolean) return compute(writer, type, "selp", {first.held_in, second.held_in, predicate});
    const std::string by_first = writer.both(predicate, first.held_in);
    return {type, writer.either(by_first, writer.both(writer.negated(predicate), second.held_in))};
}

}  // namespace gpudap::backend::probes
