#include "backend/cuda/probes/monitors/float_operation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "backend/generated_names.hpp"
#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::probes {
namespace {

using OperationKind = FloatOperation::Kind;
using Scalar = FloatFormat::Scalar;

std::vector<FloatFormat> formats_in(const std::vector<std::string_view>& opcode) {
    std::vector<FloatFormat> formats;
    for (const std::string_view part : opcode) {
        if (const std::optional<FloatFormat> format = FloatFormat::named(part)) formats.push_back(*format);
    }
    return formats;
}

void add_values(std::vector<FloatValue>& values, std::string_view operand, FloatFormat format) {
    for (const std::string_view element : elements_of(operand)) values.push_back({std::string(element), format});
}

FloatOperation with_operands(FloatOperation operation, const InstructionParts& parts, FloatFormat result,
                             FloatFormat operands) {
    add_values(operation.results, parts.operands.front(), result);
    for (std::size_t index = 1; index < parts.operands.size(); ++index)
        add_values(operation.operands, parts.operands[index], operands);
    return operation;
}

// The types are those of the result, of the two factors and of what is added. `wmma` leaves out factors that are
// halves.
std::optional<FloatOperation> matrix_product(const InstructionParts& parts, std::vector<FloatFormat> formats) {
    if (formats.size() < 2 || parts.operands.size() < 4) return std::nullopt;
    const bool has_halves = formats.size() == 2 && parts.opcode.starts_with("wmma");
    if (has_halves) formats.insert(formats.begin() + 1, 2, {Scalar::half});
    for (FloatFormat& format : formats) format.is_pair = format.bits() == 16;
    FloatOperation operation{.kind = OperationKind::multiplies_matrices, .formula = "a matrix product"};
    add_values(operation.results, parts.operands[0], formats.front());
    for (std::size_t factor = 1; factor <= 2 && formats.size() == 4; ++factor)
        add_values(operation.operands, parts.operands[factor], formats[factor]);
    add_values(operation.operands, parts.operands[3], formats.back());
    return operation;
}

std::optional<FloatOperation> conversion(const InstructionParts& parts, const std::vector<std::string_view>& opcode) {
    const std::optional<FloatFormat> to = FloatFormat::named(opcode.end()[-2]);
    const std::optional<FloatFormat> from = FloatFormat::named(opcode.back());
    if (!to) return std::nullopt;
    const bool widens = from && (to->scalar == from->scalar || to->scalar > std::max(from->scalar, Scalar::bfloat));
    const std::array<std::string_view, 4> names{"half", "bfloat16", "float", "double"};
    const std::string_view name = names.at(static_cast<std::size_t>(to->scalar));
    if (from) {
        const OperationKind kind = widens ? OperationKind::passes : OperationKind::computes;
        return with_operands({.kind = kind, .formula = fmt::format("({}){{}}", name), .has_limited_domain = false},
                             parts, *to, *from);
    }
    // Of all floats, only a half is too small for an integer.
    if (to->scalar != Scalar::half || opcode.back().starts_with('e')) return std::nullopt;
    return FloatOperation{.results = {{std::string(parts.operands[0]), *to}},
                          .formula = "the conversion of an integer to half",
                          .has_limited_domain = false};
}

// A library function that is given a pointer, or no float, does not compute its result from its arguments alone.
std::optional<FloatOperation> library_call(const PtxModule& module, std::size_t read) {
    const InstructionParts call = split_instruction(module.instructions[read - 1].text);
    if (!call.opcode.starts_with("call") || call.operands.size() != 3) return std::nullopt;
    // Triton passes doubles as plain bits.
    const bool takes_doubles = is_one_of(call.operands[1], {"__internal_accurate_pow", "__internal_lgamma_pos"});
    const auto format_in = [&](const InstructionParts& parts) {
        return FloatFormat::named(takes_doubles ? "f64" : parts_of_opcode(parts.opcode).back());
    };
    const InstructionParts result = split_instruction(module.instructions[read].text);
    const std::optional<FloatFormat> result_format = format_in(result);
    if (!result_format) return std::nullopt;
    const auto callee = std::ranges::find(module.functions, call.operands[1], &PtxFunction::name);
    if (callee == module.functions.end() || callee->heading.line != 0 || contains(callee->body, "shfl"))
        return std::nullopt;
    FloatOperation operation{.results = {{std::string(result.operands[0]), *result_format}}};
    std::vector<std::string_view> places;
    std::size_t index = read - 1;
    while (index > 0 && module.instructions[index - 1].text.starts_with("st.param")) --index;
    for (; index < read - 1; ++index) {
        const InstructionParts argument = split_instruction(module.instructions[index].text);
        const std::optional<FloatFormat> format = format_in(argument);
        if (!format && argument.opcode.ends_with("64")) return std::nullopt;
        if (format) add_values(operation.operands, argument.operands.back(), *format);
        places.emplace_back(format ? "{}" : "n");
    }
    const std::string name = whole_function_name(std::string(callee->name));
    operation.formula = fmt::format("{}({})", name.substr(0, name.find_first_of("({")), fmt::join(places, ", "));
    if (operation.operands.empty()) return std::nullopt;
    return operation;
}

}  // namespace

std::optional<FloatFormat> FloatFormat::named(std::string_view type) {
    static const std::map<std::string_view, Scalar> scalars{{"f16", Scalar::half},
                                                            {"bf16", Scalar::bfloat},
                                                            {"f32", Scalar::single},
                                                            {"tf32", Scalar::single},
                                                            {"f64", Scalar::wide}};
    const bool is_pair = type.ends_with("x2");
    const auto found = scalars.find(type.substr(0, type.size() - (is_pair ? 2 : 0)));
    if (found == scalars.end()) return std::nullopt;
    return FloatFormat{found->second, is_pair};
}

int FloatFormat::bits() const {
    if (is_upper_half) return 32;
    return std::array{16, 16, 32, 64}.at(static_cast<std::size_t>(scalar)) * (is_pair ? 2 : 1);
}

bool FloatValue::is_literal() const {
    return text.find_first_of("-0123456789") == 0;
}

double FloatValue::literal() const {
    if (!text.starts_with("0f") && !text.starts_with("0d")) return 0;
    const std::uint64_t bits = mi::to_number<std::uint64_t>(text.substr(2), 16).value_or(0);
    return text[1] == 'd' ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

bool FloatValue::is_nan_literal() const {
    return std::isnan(literal());
}

bool has_size(std::string_view text, std::initializer_list<std::string_view> sizes) {
    const double size = std::abs(FloatValue{std::string(text)}.literal());
    return std::ranges::any_of(sizes, [&](std::string_view each) {
        return text.starts_with(each.substr(0, 2)) && FloatValue{std::string(each)}.literal() == size;
    });
}

bool FloatOperation::has_nan_literal() const {
    return std::ranges::any_of(operands, &FloatValue::is_nan_literal);
}

bool FloatOperation::may_make_bad_number() const {
    return kind == Kind::computes || !library_tests.empty() || has_nan_literal();
}

bool clamps(const InstructionParts& parts) {
    return contains(parts.opcode, ".sat") || contains(parts.opcode, ".relu");
}

bool absorbs_infinity(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"div", "rcp", "rsqrt", "ex2", "tanh"});
}

std::optional<FloatOperation> float_operation_at(const PtxModule& module, std::size_t instruction) {
    static const std::map<std::string_view, std::string_view> formulas{
        {"add", "{} + {}"},  {"sub", "{} - {}"}, {"mul", "{} * {}"},   {"fma", "{} * {} + {}"}, {"mad", "{} * {} + {}"},
        {"div", "{} / {}"},  {"rcp", "1 / {}"},  {"sqrt", "sqrt({})"}, {"rsqrt", "rsqrt({})"},  {"lg2", "log2({})"},
        {"ex2", "exp2({})"}, {"sin", "sin({})"}, {"cos", "cos({})"}};
    InstructionParts parts = split_instruction(module.instructions[instruction].text);
    const std::vector<std::string_view> opcode = parts_of_opcode(parts.opcode);
    if (opcode.size() < 2 || parts.operands.size() < 2) return std::nullopt;
    const std::string_view name = opcode.front();
    if (name == "mma" || parts.opcode.starts_with("wmma.mma")) return matrix_product(parts, formats_in(opcode));
    if (name == "cvt") return conversion(parts, opcode);
    if (name == "ld" && opcode[1] == "param" && instruction > 0) return library_call(module, instruction);

    std::optional<FloatFormat> format = FloatFormat::named(opcode.back());
    // Newer compilers move floats as plain bits.
    if (is_one_of(name, {"mov", "selp"}) && !format && parts.operands[0][0] != '{' && parts.operands[1][0] != '{') {
        if (is_one_of(opcode.back(), {"b16", "u16"})) format = {Scalar::half};
        if (opcode.back() == "b32") format = {Scalar::single};
        if (opcode.back() == "b64") format = {Scalar::wide};
    }
    if (!format) return std::nullopt;
    if (const auto formula = formulas.find(name); formula != formulas.end()) {
        const bool takes_any_numbers = is_one_of(name, {"add", "sub", "mul", "fma", "mad"});
        return with_operands({.formula = std::string(formula->second), .has_limited_domain = !takes_any_numbers}, parts,
                             *format, *format);
    }
    FloatOperation operation{.kind = OperationKind::passes, .formula = name == "neg" ? "-({})" : "{}"};
    if (name == "selp") {
        operation = {.kind = OperationKind::selects, .condition = std::string(parts.operands.back())};
        parts.operands.pop_back();
    } else if (!is_one_of(name, {"mov", "neg", "abs", "copysign", "min", "max", "tanh"})) {
        return std::nullopt;
    }
    return with_operands(std::move(operation), parts, *format, *format);
}

}  // namespace gpudap::backend::probes
