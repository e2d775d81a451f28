#include "backend/cuda/probes/monitors/float_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"

namespace gpudap::backend::probes {

std::vector<FloatValue> numbers_of(PtxWriter& writer, const FloatValue& value) {
    using Scalar = FloatFormat::Scalar;
    const FloatFormat one{value.format.scalar};
    if (value.format.is_upper_half)
        return {{writer.compute(PtxWriter::Width::bits64, "mov.b64", {"{0, " + value.text + "}"}), one}};
    std::vector<FloatValue> numbers{value};
    if (value.is_literal() && (value.format.is_pair || one.bits() == 16))
        numbers[0].text =
            writer.compute(width_for(value.format.bits()), fmt::format("mov.b{}", value.format.bits()), {value.text});
    if (value.format.is_pair) {
        const std::string pair = numbers[0].text;
        numbers = {{writer.new_register(width_for(one.bits())), one},
                   {writer.new_register(width_for(one.bits())), one}};
        writer.write(fmt::format("mov.b{}", value.format.bits()),
                     {fmt::format("{{{}, {}}}", numbers[0].text, numbers[1].text), pair});
    }
    for (FloatValue& number : numbers) {
        if (one.scalar == Scalar::half)
            number = {writer.compute(PtxWriter::Width::bits32, "cvt.f32.f16", {number.text})};
        if (one.scalar == Scalar::bfloat)
            number = {writer.compute(PtxWriter::Width::bits32, "mov.b32", {"{0, " + number.text + "}"})};
    }
    return numbers;
}

std::string as_double(PtxWriter& writer, const FloatValue& number) {
    const bool is_wide = number.format.scalar == FloatFormat::Scalar::wide;
    return writer.compute(PtxWriter::Width::bits64, is_wide ? "mov.f64" : "cvt.f64.f32", {number.text});
}

std::string test_for_nan(PtxWriter& writer, const FloatValue& number) {
    return writer.test(fmt::format("setp.nan.f{}", number.format.bits()), {number.text, number.text});
}

// With the sign cleared, the bits of a NaN are above an infinity's, and those above any other number's.
FloatValue worst_of(PtxWriter& writer, const std::vector<FloatValue>& values) {
    std::vector<FloatValue> numbers;
    for (const FloatValue& value : values) std::ranges::move(numbers_of(writer, value), std::back_inserter(numbers));
    if (numbers.size() < 2) return numbers.empty() ? FloatValue{"0f00000000"} : numbers[0];
    const int bits = numbers[0].format.bits();
    const PtxWriter::Width width = width_for(bits);
    std::string worst = "0";
    for (const FloatValue& number : numbers) {
        const std::string size = writer.compute(width, fmt::format("and.b{}", bits),
                                                {number.text, std::to_string((std::uint64_t{1} << (bits - 1)) - 1)});
        worst = writer.compute(width, fmt::format("max.u{}", bits), {worst, size});
    }
    return {worst, numbers[0].format};
}

std::string carries_of_bad_halves(PtxWriter& writer, const FloatValue& pair, bool seeks_nans) {
    const unsigned infinity = pair.format.scalar == FloatFormat::Scalar::half ? 0x7c00 : 0x7f80;
    const unsigned gap = 0x8000 - infinity - (seeks_nans ? 1 : 0);
    const std::string sizes = writer.compute(PtxWriter::Width::bits32, "and.b32", {pair.text, "0x7fff7fff"});
    return writer.compute(PtxWriter::Width::bits32, "add.u32", {sizes, std::to_string(gap * 0x10001)});
}

std::string either_origin(PtxWriter& writer, const std::string& left, const std::string& right) {
    if (left == "0" || left == right) return right;
    return right == "0" ? left : writer.compute(PtxWriter::Width::bits32, "max.u32", {left, right});
}

}  // namespace gpudap::backend::probes
