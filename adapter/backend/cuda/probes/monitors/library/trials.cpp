#include "backend/cuda/probes/monitors/library/trials.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "backend/cuda/probes/monitors/library/shapes.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::size_t fewest_terms_of_erff = 6;

bool tests_equality(const InstructionParts& parts) {
    return parts.name() == "setp" && (contains(parts.opcode, ".eq") || contains(parts.opcode, ".ne"));
}

bool tests_for_nan(const InstructionParts& parts) {
    return parts.name() == "testp" || contains(parts.opcode, ".nan") || contains(parts.opcode, ".num") ||
           parts.operands.back() == "2139095040" ||
           (!tests_equality(parts) && std::isinf(FloatValue{std::string(parts.operands.back())}.literal()));
}

std::vector<const Step*> inspections_on_line_of(const FunctionSteps& code, std::size_t maker) {
    std::vector<const Step*> inspections;
    for (const std::size_t use : code.final_uses_of(maker)) {
        if (code.steps[use].inspector != Inspector::nobody && code.steps[use].source == code.steps[maker].source)
            inspections.push_back(&code.steps[use]);
    }
    return inspections;
}

// Where the argument is `-x`, the compiler folds the sign into the sum.
bool doubles(const FunctionSteps& code, const Step& step) {
    const std::vector<std::string_view>& operands = step.parts.operands;
    if (step.parts.name() == "add") return operands[1] == operands[2];
    if (is_one_of(step.parts.name(), {"mul", "fma"})) return FloatValue{std::string(operands[2])}.literal() == -2;
    const auto negates = [&](std::string_view name, std::string_view other) {
        const Step* const negation = code.made_by(name, "neg");
        return negation != nullptr && negation->parts.operands[1] == other;
    };
    return step.parts.name() == "sub" && (negates(operands[1], operands[2]) || negates(operands[2], operands[1]));
}

// `atan2` and `norm3d` look for a NaN among their arguments in this way, and `rnorm3d` for its pole too.
bool tries_sum_of_sizes(const FunctionSteps& code, std::size_t sum) {
    bool goes_on = false;
    for (const std::size_t use : code.final_uses_of(sum)) {
        const Step& user = code.steps[use];
        if (!user.computes()) continue;
        goes_on = user.source == code.steps[sum].source &&
                  (has_pole_by_sum(code, user) || (sums_sizes(code, user) && tries_sum_of_sizes(code, use)));
        if (!goes_on) return false;
    }
    const auto finds_nan = [&](const Step* test) {
        const std::string_view limit = test->parts.operands.back();
        return tests_for_nan(test->parts) || code.made_by(limit, "max") != nullptr ||
               code.made_by(limit, "abs") != nullptr;
    };
    const std::vector<const Step*> inspections = inspections_on_line_of(code, sum);
    return goes_on || (!inspections.empty() && std::ranges::all_of(inspections, finds_nan));
}

// `fmodf` sees whether a quotient would have more bits than a float.
bool limits_dividend(const FunctionSteps& code, const Step& step) {
    return step.parts.name() == "mul" && step.parts.operands[2] == "0f4B000000" &&
           code.made_by(step.parts.operands[1], "abs") != nullptr &&
           !inspections_on_line_of(code, code.index_of(step)).empty();
}

bool tries_double(const FunctionSteps& code, std::size_t sum) {
    const std::vector<const Step*> inspections = inspections_on_line_of(code, sum);
    // `pow` makes its pole of twice a zero.
    if (std::ranges::any_of(inspections, [](const Step* each) { return turns_exponent_over(each->parts); }))
        return true;
    // `sinpi` counts half turns.
    if (inspections.size() == 1 && inspections[0]->parts.name() == "cvt")
        return code.has_polynomial(code.steps[sum].source);
    // `fmodf` doubles its divisor to correct a quotient.
    const auto has_dividend_limit = [&](std::string_view name) {
        return std::ranges::any_of(code.registers.at(name).uses,
                                   [&](std::size_t use) { return limits_dividend(code, code.steps[use]); });
    };
    if (!inspections.empty() && std::ranges::any_of(code.steps[sum].operands, has_dividend_limit)) return true;
    // `cbrt` looks for a number that is its own double, and `remainder` for half of its divisor.
    return std::ranges::all_of(inspections, [](const Step* each) { return each->operands.size() == 2; }) &&
           std::ranges::any_of(inspections, [](const Step* each) { return tests_equality(each->parts); });
}

bool is_trial_of_library(const FunctionSteps& code, std::size_t index) {
    const Step& step = code.steps[index];
    const auto may_be_fused = [&](std::string_view name) {
        return std::ranges::any_of(code.registers.at(name).definitions,
                                   [&](std::size_t each) { return code.steps[each].last_fused_sum != 0; });
    };
    if (!step.computes() || step.parts.operands.size() < 3) return false;
    // `pow` takes twice the whole part of half a number from it, to see whether it is odd.
    const auto doubles_whole_part = [&](const Step* even) {
        const Step* const whole =
            even != nullptr && doubles(code, *even) ? code.made_by(even->parts.operands[1], "cvt") : nullptr;
        return whole != nullptr && contains(whole->parts.opcode, ".rzi");
    };
    const auto is_even_part = [&](std::string_view name) {
        return doubles_whole_part(code.made_by(name, "add")) || doubles_whole_part(code.made_by(name, "mul"));
    };
    if (step.parts.name() == "fma") return doubles_whole_part(&step) && !inspections_on_line_of(code, index).empty();
    if (step.parts.name() == "sub" && std::ranges::any_of(step.operands, is_even_part))
        return !inspections_on_line_of(code, index).empty();
    if (std::ranges::any_of(step.operands, may_be_fused)) return false;
    return limits_dividend(code, step) || (doubles(code, step) && tries_double(code, index)) ||
           (sums_sizes(code, step) && tries_sum_of_sizes(code, index));
}

// The polynomial of `erff` ends as `r * t + t`. It overflows for a large argument, and its power is then 0.
std::vector<const Step*> polynomial_of_power(const FunctionSteps& code, const Step& power) {
    if (power.parts.name() != "ex2" || power.operands.empty()) return {};
    const std::optional<std::size_t> last = code.maker_of(power.operands[0], code.index_of(power));
    const Step* term = last ? &code.steps[*last] : nullptr;
    if (term == nullptr || term->parts.name() != "fma" || term->parts.operands[2] != term->parts.operands[3]) return {};
    std::vector<const Step*> terms;
    for (; term != nullptr && term->source == power.source; term = code.made_by(term->parts.operands[1], "fma"))
        terms.push_back(term);
    return terms.size() >= fewest_terms_of_erff ? terms : std::vector<const Step*>();
}

// Before CUDA 13, `asinhf` divides by `r + sqrt(r * r + 1)`, where r is the inverse of a size that may be 0.
std::vector<const Step*> inverse_and_square_in(const FunctionSteps& code, const Step& sum) {
    const Step* const root = sum.parts.name() == "add" ? code.made_by(sum.parts.operands[2], "sqrt") : nullptr;
    const Step* const square = root != nullptr ? code.made_by(root->parts.operands[1], "fma") : nullptr;
    if (square == nullptr || std::ranges::count(square->parts.operands, sum.parts.operands[1]) != 2) return {};
    const Step* const inverse = code.made_by(sum.parts.operands[1], "rcp");
    if (inverse == nullptr || code.made_by(inverse->parts.operands[1], "abs") == nullptr) return {};
    return {inverse, square};
}

// Before CUDA 13, `acosh` takes a root as `x * rsqrt(x)`, and puts the result for 0 right only at its end.
const Step* root_estimate_in(const FunctionSteps& code, const Step& product) {
    const Step* const estimate =
        product.parts.name() == "mul" ? code.made_by(product.parts.operands[2], "rsqrt") : nullptr;
    const bool is_own = estimate != nullptr && estimate->parts.opcode == "rsqrt.approx.ftz.f64" &&
                        estimate->parts.operands[1] == product.parts.operands[1];
    return is_own && !inspections_on_line_of(code, code.index_of(*estimate)).empty() ? estimate : nullptr;
}

}  // namespace

void find_library_trials(FunctionSteps& code) {
    std::set<const Step*> trials;
    std::set<const Step*> estimates;
    for (std::size_t index = 0; index < code.steps.size(); ++index) {
        const Step& step = code.steps[index];
        if (is_trial_of_library(code, index)) trials.insert(&step);
        if (!step.computes()) continue;
        std::ranges::copy(polynomial_of_power(code, step), std::inserter(trials, trials.end()));
        if (!code.has_polynomial(step.source)) continue;
        std::ranges::copy(inverse_and_square_in(code, step), std::inserter(trials, trials.end()));
        if (const Step* const estimate = root_estimate_in(code, step)) {
            trials.insert(&step);
            estimates.insert(estimate);
        }
    }
    for (Step& step : code.steps) {
        if (!step.operation) continue;
        if (trials.contains(&step)) step.operation->kind = FloatOperation::Kind::passes;
        step.operation->has_harmless_pole = estimates.contains(&step);
    }
}

}  // namespace gpudap::backend::probes
