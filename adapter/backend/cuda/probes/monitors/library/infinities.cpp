#include "backend/cuda/probes/monitors/library/infinities.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "backend/cuda/probes/monitors/library/shapes.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// `powf` takes so many. With no bound, the ways back through a sorting network would be past counting.
constexpr int most_steps_to_pole = 4;

bool is_infinite(const FloatValue& value) {
    return std::isinf(value.literal());
}

bool is_zero(std::string_view literal) {
    return literal == "0" || has_size(literal, {"0f00000000", "0d0000000000000000"});
}

bool is_half_of_double(const FunctionSteps& code, std::string_view name) {
    return code.function.bits_of_register(code.float_behind(name)) > code.function.bits_of_register(name);
}

/// `other` is the literal or the register that the function gives where it does not pick the infinity.
bool looks_for_pole(const FunctionSteps& code, const Step& test, const FloatValue& other) {
    const std::string_view number = test.parts.operands[1];
    const std::string_view limit = test.parts.operands[2];
    // `erfinv` and `y1` have a pole at the edge of their domains.
    if (other.is_nan_literal()) return true;
    // `lgamma` has one at each whole number below zero.
    if (code.made_by(limit, "cvt") != nullptr) return code.made_by(number, "abs") != nullptr;
    if (!is_zero(limit)) return false;
    // Where the argument of `y1` cannot be negative, only its test for a tiny size is left to know it by.
    const std::optional<std::size_t> maker = code.maker_of(test.operands[0], code.index_of(test));
    if (maker && is_compared_with(code, code.steps[*maker], {limit_of_y1})) return true;
    // A logarithm tests its argument once it has scaled a tiny one up, and of a double only the upper half.
    const Step* const choice = code.made_by(number, "selp");
    const Step* const scaled = choice != nullptr ? code.made_by(choice->parts.operands[1], "mul") : nullptr;
    if (scaled != nullptr) return has_size(scaled->parts.operands[2], {"0f4B000000"});
    return is_half_of_double(code, number) || code.made_by(number, "abs") != nullptr || code.counts_zeros(test.source);
}

bool looks_for_overflow(const FunctionSteps& code, const Step& test, const FloatValue& other) {
    const std::string_view number = test.parts.operands[1];
    const std::string_view limit = test.parts.operands[2];
    // These are the limits of `sinh`, `tgamma` and `cosh`, and the largest exponent in `expm1f`.
    if (has_size(limit, {limit_of_sinh, "0d406573FAE561F648"})) return true;
    // Where its argument cannot be a NaN, `cosh` is left with the test of the upper half.
    if (limit == "1082536910") return is_half_of_double(code, number);
    // Before CUDA 13, `sinhf` and `coshf` have a limit too.
    if (limit == "0f42B40000") return code.made_by(number, "abs") != nullptr;
    if (limit == "0d7FF0000000000000") return contains(test.parts.opcode, ".le.");
    if (limit == "0f43000000") return code.made_by(number, "selp") != nullptr;
    // The sign of an exponent that is out of range picks the end of the range.
    const Step* const product = code.made_by(number, "mul");
    return is_zero(limit) && (is_zero(other.text) || other.literal() == -1) &&
           (is_half_of_double(code, number) || (product != nullptr && contains(product->parts.opcode, ".rn")));
}

// The compiler merges two selections of the same infinity, so the user's test and the function's may share a predicate.
std::vector<FloatOperation::LibraryTest> library_tests_in(const FunctionSteps& code, std::string_view predicate,
                                                          bool picks_if, const FloatValue& other) {
    if (const Step* const either = code.made_by(predicate, picks_if ? "or" : "and")) {
        std::vector<FloatOperation::LibraryTest> tests;
        for (const std::string_view part : either->operands)
            std::ranges::move(library_tests_in(code, part, picks_if, other), std::back_inserter(tests));
        return tests;
    }
    const Step* const test = code.made_by(predicate, "setp");
    if (test == nullptr || test->operands.empty()) return {};
    const std::vector<FloatValue> numbers = code.floats_behind(test->operands[0]);
    const bool is_equality = contains(test->parts.opcode, picks_if ? ".eq" : ".ne");
    const bool is_librarys =
        is_equality ? is_infinite({std::string(test->parts.operands[2])}) || looks_for_pole(code, *test, other)
                    : looks_for_overflow(code, *test, other);
    if (numbers.empty() || !is_librarys) return {};
    return {{std::string(predicate), picks_if, numbers[0], code.function.first + code.index_of(*test)}};
}

/// The result is the step that sets all bits of an exponent, from which the register's bits may come.
const Step* filled_exponent_in(const FunctionSteps& code, std::string_view name, int steps_left) {
    const auto found = code.registers.find(name);
    if (steps_left == 0 || found == code.registers.end() || found->second.definitions.size() != 1) return nullptr;
    const Step& step = code.steps[found->second.definitions[0]];
    if (step.operands.empty()) return nullptr;
    // A choice between constants is turned over only for an argument that is infinite.
    if (turns_exponent_over(step.parts)) return code.made_by(step.operands[0], "selp") == nullptr ? &step : nullptr;
    if (step.parts.operands.back() == "2146435072" &&
        (step.parts.name() == "or" || code.made_by(step.operands[0], "shr") != nullptr))
        return &step;
    if (step.parts.name() != "selp" && !clears_sign(step.parts)) return nullptr;
    for (const std::string_view operand : step.operands) {
        if (const Step* const filling = filled_exponent_in(code, operand, steps_left - 1)) return filling;
    }
    return nullptr;
}

// A negative exponent picks the bits of a pole, and may be infinite itself.
std::vector<FloatValue> exponent_tested_by(const FunctionSteps& code, const Step& choice) {
    const Step* const sign =
        choice.parts.name() == "selp" ? code.made_by(choice.parts.operands.back(), "setp") : nullptr;
    return sign != nullptr ? code.floats_behind(sign->parts.operands[1]) : std::vector<FloatValue>();
}

// Triton's code has no types, so the bits of its `powf` become a float in the selection itself.
std::optional<FloatOperation> selected_pole(const FunctionSteps& code, const Step& selection) {
    const Step* const filled = code.made_by(selection.parts.operands[1], "or");
    if (filled == nullptr || filled->parts.operands[2] != "2139095040" || !code.has_polynomial(selection.source))
        return std::nullopt;
    return FloatOperation{.results = {{std::string(selection.results[0])}},
                          .operands = exponent_tested_by(code, selection)};
}

// `pow`, `rcbrt` and `rhypot` put the infinity at their poles together from bits.
std::optional<FloatOperation> assembled_pole(const FunctionSteps& code, const Step& step) {
    if (step.results.size() != 1 || step.operands.empty()) return std::nullopt;
    if (step.parts.name() == "selp") return selected_pole(code, step);
    if (step.parts.name() != "mov") return std::nullopt;
    const std::optional<FloatFormat> format = code.format_of(step.results[0]);
    if (!format) return std::nullopt;
    FloatOperation pole{.results = {{std::string(step.results[0]), *format}}};
    if (const Step* const filling = filled_exponent_in(code, step.operands.back(), most_steps_to_pole)) {
        pole.operands = exponent_tested_by(code, code.steps[code.registers.at(filling->results.at(0)).uses.at(0)]);
        if (filling->parts.name() == "xor")
            std::ranges::move(code.floats_behind(filling->operands[0]), std::back_inserter(pole.operands));
        return pole;
    }
    const Step* const choice = step.operands.size() == 2 ? code.made_by(step.operands.back(), "selp") : nullptr;
    const Step* const constant =
        choice != nullptr ? code.made_by(code.float_behind(choice->parts.operands[1]), "mov") : nullptr;
    const bool picks_infinity =
        constant != nullptr && constant->operation && is_infinite(constant->operation->operands.at(0));
    return picks_infinity ? std::optional(pole) : std::nullopt;
}

// `exp` gives `x < 0 ? 0 : x + inf` for an argument that is out of its range. For `exp(-y)` that becomes `inf - y`.
bool overflows_by_sum(const FunctionSteps& code, const Step& step) {
    if (!is_one_of(step.parts.opcode, {"add.f64", "sub.f64"}) || step.results.size() != 1) return false;
    const std::vector<std::size_t>& uses = code.registers.at(step.results[0]).uses;
    if (uses.size() == 1 && code.steps[uses[0]].parts.name() == "selp")
        return std::ranges::count(code.steps[uses[0]].parts.operands, "0d0000000000000000") > 0;
    // Where the argument cannot be negative, the next step compares it with the limit of the range.
    return &step != &code.steps.back() && (&step)[1].parts.operands.size() == 3 &&
           (&step)[1].parts.operands[2] == "0f40874800";
}

void trace_constant_infinity(FunctionSteps& code, std::size_t index, FloatOperation& operation) {
    const Step& step = code.steps[index];
    const auto infinity = std::ranges::find_if(operation.operands, [&](const FloatValue& each) {
        return is_infinite(step.parts.name() == "sub" ? FloatValue{std::string(code.constant_in(each))} : each);
    });
    if (infinity == operation.operands.end()) return;
    const bool is_first = infinity == operation.operands.begin();
    // The compiler may move a selection past the user's next operation, and so to its line, but the test stays.
    const Step* const test = code.made_by(operation.condition, "setp");
    const auto has_library = [&](const Step& each) {
        return code.counts_zeros(each.source) || code.has_polynomial(each.source);
    };
    const bool is_in_library = has_library(step) || (test != nullptr && has_library(*test));
    if (has_pole_by_sum(code, step) || (is_in_library && overflows_by_sum(code, step))) {
        operation = {.results = operation.results, .operands = {operation.operands.at(is_first ? 1 : 0)}};
    } else if (test != nullptr && code.counts_zeros(test->source) &&
               std::ranges::all_of(operation.operands, is_infinite)) {
        // `logb` may pick its results for an infinity and for 0 in one step, and overwrite that for any other number.
        operation = {.results = operation.results, .operands = code.floats_behind(test->parts.operands[1])};
    } else if (is_in_library && operation.kind == FloatOperation::Kind::selects) {
        operation.library_tests =
            library_tests_in(code, operation.condition, is_first, operation.operands.at(is_first ? 1 : 0));
        for (const FloatOperation::LibraryTest& each : operation.library_tests) code.add_use(each.number.text, index);
    } else if (is_in_library && index + 1 < code.steps.size() && code.steps[index + 1].parts.name() == "bra") {
        const auto tests = library_tests_in(code, code.steps[index + 1].parts.guard, true, {});
        if (tests.size() == 1) operation = {.results = operation.results, .operands = {tests[0].number}};
    }
}

}  // namespace

void find_library_infinities(FunctionSteps& code) {
    for (std::size_t index = 0; index < code.steps.size(); ++index) {
        std::optional<FloatOperation>& operation = code.steps[index].operation;
        if (const std::optional<FloatOperation> pole = assembled_pole(code, code.steps[index])) operation = pole;
        if (operation) trace_constant_infinity(code, index, *operation);
    }
}

}  // namespace gpudap::backend::probes
