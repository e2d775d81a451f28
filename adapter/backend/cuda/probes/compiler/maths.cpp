#include "backend/cuda/probes/compiler/maths.hpp"

#include <limits>

namespace gpudap::backend::probes {
namespace {

using MathsKind = expr::MathsFunction::Kind;
using Takes = expr::MathsFunction::Takes;

Number as_argument(PtxWriter& writer, const Number& number, Takes takes) {
    if (takes == Takes::any_number) return convert(writer, number, expr::promoted(number.type));
    if (takes != Takes::real) return convert(writer, number, expr::Type::single_float);
    return expr::is_floating(number.type) ? number : convert(writer, number, expr::Type::double_float);
}

Number classify(PtxWriter& writer, std::string_view what, const Number& number) {
    return {expr::Type::boolean, writer.test("testp." + std::string(what) + suffix_of(number.type), {number.held_in})};
}

Number sign_of_infinity(PtxWriter& writer, const Number& number) {
    const Number is_negative = apply(writer, expr::Operator::less, number, constant(writer, {number.type}));
    const Number sign = compute(writer, expr::Type::signed_int, "selp", {"-1", "1", is_negative.held_in});
    return compute(writer, sign.type, "selp", {sign.held_in, "0", classify(writer, "infinite", number).held_in});
}

/// Only sm_80 and later have an instruction for this.
Number round_to_bfloat(PtxWriter& writer, const Number& number) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    const std::string is_odd = writer.compute(width, "bfe.u32", {number.held_in, "16", "1"});
    const std::string raised =
        writer.compute(width, "add.u32", {writer.compute(width, "add.u32", {number.held_in, "0x7fff"}), is_odd});
    const Number rounded{number.type, writer.compute(width, "and.b32", {raised, "0xffff0000"})};
    return select(writer, classify(writer, "notanumber", number).held_in, number, rounded);
}

Number call_with_one(PtxWriter& writer, MathsKind kind, const Number& number) {
    switch (kind) {
        case MathsKind::is_nan: return classify(writer, "notanumber", number);
        case MathsKind::is_infinite: return classify(writer, "infinite", number);
        case MathsKind::is_finite: return classify(writer, "finite", number);
        case MathsKind::sign_of_infinity: return sign_of_infinity(writer, number);
        case MathsKind::magnitude:
            return expr::is_floating(number.type) || expr::is_signed(number.type)
                       ? compute(writer, number.type, "abs", {number.held_in})
                       : number;
        case MathsKind::square_root: return compute(writer, number.type, "sqrt.rn", {number.held_in});
        case MathsKind::round_to_half: {
            const std::string half = writer.compute(PtxWriter::Width::bits16, "cvt.rn.f16.f32", {number.held_in});
            return {number.type, writer.compute(PtxWriter::Width::bits32, "cvt.f32.f16", {half})};
        }
        case MathsKind::round_to_bfloat: return round_to_bfloat(writer, number);
        case MathsKind::half_of_bits: return half_from_bits(writer, number);
        case MathsKind::bfloat_of_bits: return bfloat_from_bits(writer, number);
        default: return number;
    }
}

Number call_with_two(PtxWriter& writer, MathsKind kind, const Number& left, const Number& right) {
    const expr::Type type = expr::common_type(left.type, right.type);
    const Number first = convert(writer, left, type);
    const Number second = convert(writer, right, type);
    if (kind == MathsKind::minimum || kind == MathsKind::maximum)
        return compute(writer, type, kind == MathsKind::minimum ? "min" : "max", {first.held_in, second.held_in});
    const expr::Operator beats = kind == MathsKind::first_unless_less ? expr::Operator::less : expr::Operator::greater;
    return select(writer, apply(writer, beats, second, first).held_in, second, first);
}

}  // namespace

Number half_from_bits(PtxWriter& writer, const Number& bits) {
    const Number low = convert(writer, bits, expr::Type::unsigned_int);
    const std::string half = writer.compute(PtxWriter::Width::bits16, "cvt.u16.u32", {low.held_in});
    return {expr::Type::single_float, writer.compute(PtxWriter::Width::bits32, "cvt.f32.f16", {half})};
}

Number bfloat_from_bits(PtxWriter& writer, const Number& bits) {
    const Number low = convert(writer, bits, expr::Type::unsigned_int);
    return {expr::Type::single_float, writer.compute(PtxWriter::Width::bits32, "shl.b32", {low.held_in, "16"})};
}

Number call_maths(PtxWriter& writer, expr::MathsFunction function, std::span<const Number> arguments) {
    using Limits = std::numeric_limits<double>;
    if (function.kind == MathsKind::null_pointer) return constant(writer, {expr::Type::signed_long});
    if (arguments.empty())
        return constant(writer,
                        {.type = expr::Type::single_float,
                         .real = function.kind == MathsKind::infinity ? Limits::infinity() : Limits::quiet_NaN()});
    const Number first = as_argument(writer, arguments[0], function.takes);
    if (arguments.size() == 1) return call_with_one(writer, function.kind, first);
    return call_with_two(writer, function.kind, first, as_argument(writer, arguments[1], function.takes));
}

}  // namespace gpudap::backend::probes
