// This is the part of `ValueFlow` that finds where an inlined maths function makes an infinity. It computes none, but
// tests its argument and picks a constant, much as the user's own mask does.
#include <algorithm>
#include <cmath>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// No function overflows for a smaller argument or exponent, and a user's guard is seldom so large.
constexpr double least_limit_of_overflow = 64;

bool is_infinite(const FloatValue& value) {
    return std::isinf(value.literal());
}

}  // namespace

/// The result is the float whose bits the register holds, or the register itself.
std::string_view ValueFlow::float_behind(std::string_view name) const {
    const Step* const move = made_by(name, "mov");
    const bool keeps_bits = move != nullptr && move->operands.size() == 1 && contains(move->parts.opcode, ".b");
    return keeps_bits ? float_behind(move->operands[0]) : name;
}

// A maths function looks for a pole, an overflow or a sign, in a number that it also computes with.
std::optional<FloatValue> ValueFlow::argument_tested_by(std::string_view predicate, PtxSourceLine line) const {
    const Step* const test = made_by(predicate, "setp");
    if (test == nullptr || test->source != line || test->operands.size() != 1) return std::nullopt;
    const std::string_view argument = float_behind(test->operands[0]);
    const std::optional<FloatFormat> format = format_of(argument);
    const bool is_librarys = contains(test->parts.opcode, ".eq.") || argument != test->operands[0] ||
                             FloatValue{std::string(test->parts.operands[2])}.literal() >= least_limit_of_overflow;
    const auto is_other_use = [&](std::size_t use) { return steps_[use].source == line && &steps_[use] != test; };
    const Step* const size = made_by(argument, "abs");
    const std::string_view whole = size != nullptr && size->source == line ? size->operands.at(0) : argument;
    if (!format || !is_librarys || std::ranges::count_if(registers_.at(whole).uses, is_other_use) == 0)
        return std::nullopt;
    return FloatValue{std::string(argument), *format};
}

// Only `rcbrt` and `rhypot` do this, and the number is infinite only at their poles.
bool ValueFlow::assembles_pole(const Step& step) const {
    if (step.parts.name() != "mov" || step.results.size() != 1 || step.operands.empty()) return false;
    const Step* const turned = made_by(step.operands.back(), "xor");
    if (turned != nullptr) return turns_exponent_over(turned->parts);
    const Step* const choice = step.operands.size() == 2 ? made_by(step.operands.back(), "selp") : nullptr;
    const Step* const constant = choice != nullptr ? made_by(float_behind(choice->parts.operands[1]), "mov") : nullptr;
    return constant != nullptr && constant->operation && is_infinite(constant->operation->operands.at(0));
}

// `exp` gives `x < 0 ? 0 : x + inf` for an argument that is out of its range.
bool ValueFlow::overflows_by_sum(const Step& step) const {
    if (step.parts.opcode != "add.f64" || step.results.size() != 1) return false;
    const std::vector<std::size_t>& uses = registers_.at(step.results[0]).uses;
    return uses.size() == 1 && steps_[uses[0]].parts.name() == "selp" &&
           std::ranges::count(steps_[uses[0]].parts.operands, "0d0000000000000000") > 0;
}

void ValueFlow::find_library_infinities() {
    const std::vector<PtxSourceLine> polynomials = lines_with_polynomials();
    std::vector<PtxSourceLine> logarithms;
    for (const Step& step : steps_) {
        if (step.parts.name() == "clz") logarithms.push_back(step.source);
    }
    for (Step& step : steps_) {
        std::optional<FloatOperation>& operation = step.operation;
        if (const auto format = assembles_pole(step) ? format_of(step.results[0]) : std::nullopt)
            operation = {.results = {{std::string(step.results[0]), *format}}};
        if (!operation || std::ranges::none_of(operation->operands, is_infinite)) continue;
        // `logb` has no polynomial, but counts the zeros of a tiny number.
        const bool is_in_logb = std::ranges::count(logarithms, step.source) > 0;
        if (!is_in_logb && std::ranges::count(polynomials, step.source) == 0) continue;
        if (overflows_by_sum(step)) {
            operation = {.results = operation->results, .operands = {operation->operands[0]}};
        } else if (operation->kind == FloatOperation::Kind::selects) {
            operation->argument = argument_tested_by(operation->condition, step.source);
        } else if (is_in_logb && &step != &steps_.back() && (&step)[1].parts.name() == "bra") {
            if (const auto argument = argument_tested_by((&step)[1].parts.guard, step.source))
                operation = {.results = operation->results, .operands = {*argument}};
        }
    }
}

}  // namespace gpudap::backend::probes
