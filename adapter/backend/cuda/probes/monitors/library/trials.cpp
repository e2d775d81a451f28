#include "backend/cuda/probes/monitors/library/trials.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>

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

// `atan2` and `norm3d` look for a NaN among their arguments in this way, and `rnorm3d` for its pole too.
bool tries_sum_of_sizes(const FunctionSteps& code, std::size_t sum) {
    bool goes_on = false;
    for (const std::size_t use : code.final_uses_of(sum)) {
        const Step& user = code.steps[use];
        if (!user.computes()) continue;
        // A size of the sum starts another function's own, as in `atan2(y, fabs(x) + fabs(y))`.
        const auto is_its_size = [&](std::string_view name) {
            return is_size(code, name) && code.maker_of(name, use) == sum;
        };
        goes_on = std::ranges::none_of(user.operands, is_its_size) && user.source == code.steps[sum].source &&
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
    // `cbrt` looks for a number that is its own double.
    const auto maker_of = [&](const Step& user, std::size_t operand) {
        return code.maker_of(user.operands.at(operand), code.index_of(user));
    };
    const auto compares_with_half = [&](const Step* each) {
        const std::optional<std::size_t> half = maker_of(code.steps[sum], 0);
        return tests_equality(each->parts) && each->operands.size() == 2 &&
               (maker_of(*each, 0) == half || maker_of(*each, 1) == half);
    };
    if (!code.steps[sum].operands.empty() && std::ranges::any_of(inspections, compares_with_half)) return true;
    // `remainder` asks whether it has more than half of its divisor left, or just that much.
    const auto compares_with_other = [&](const Step* each) {
        return each->operands.size() == 2 && each->operands[0] == code.steps[sum].parts.operands[0];
    };
    return inspections.size() == 2 && std::ranges::all_of(inspections, compares_with_other) &&
           inspections[0]->operands == inspections[1]->operands &&
           tests_equality(inspections[0]->parts) != tests_equality(inspections[1]->parts);
}

// A logarithm scales up any number below the least normal one, and so a huge negative one too.
bool scales_up_for_logarithm(const FunctionSteps& code, const Step& step) {
    if (step.parts.name() != "mul" || !code.has_polynomial(step.source)) return false;
    const auto has_limit = [&](std::string_view predicate, const auto& is_limit) {
        const Step* const test = code.made_by(predicate, "setp");
        return test != nullptr && is_limit(test->parts.operands[2]);
    };
    if (has_constant(code, step, {"0d4350000000000000"})) {
        const auto first = std::ranges::lower_bound(code.steps, step.block, {}, &Step::block);
        return first != code.steps.begin() &&
               has_limit(first[-1].parts.predicate(), [](std::string_view limit) { return limit == "1048575"; });
    }
    const auto picks_for_tiny = [&](std::size_t use) {
        const InstructionParts& user = code.steps[use].parts;
        return user.name() == "selp" &&
               has_limit(user.operands.back(), [](std::string_view limit) { return has_size(limit, {"0f00800000"}); });
    };
    return has_constant(code, step, {"0f4B000000"}) &&
           std::ranges::all_of(code.final_uses_of(code.index_of(step)), picks_for_tiny);
}

// Before CUDA 13, `atan2f` divides the lesser size by the greater, and both pass over a NaN.
bool divides_for_older_atan2(const FunctionSteps& code, const Step& step) {
    if (step.parts.name() != "div" || code.made_by(step.parts.operands[1], "min") == nullptr) return false;
    const auto starts_polynomial = [&](const Step& term) { return has_constant(code, term, {"0f40B59883"}); };
    return any_use_of(code, step, [&](const Step& square) { return any_use_of(code, square, starts_polynomial); });
}

bool is_trial_of_library(const FunctionSteps& code, std::size_t index) {
    const Step& step = code.steps[index];
    if (!step.computes() || step.parts.operands.size() < 3) return false;
    if (scales_up_for_logarithm(code, step) || divides_for_older_atan2(code, step)) return true;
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
    for (; term != nullptr; term = code.made_by(term->parts.operands[1], "fma")) terms.push_back(term);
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

// A double's `asin`, `asinh` and `acosh` take the root of a term such as `x * x + 1` for any x, and then drop it or put
// a NaN in its place. The estimate of that root is one that only the library has.
std::vector<const Step*> steps_from_radicand(const FunctionSteps& code, const Step& radicand) {
    const auto estimates_root = [](const Step& user) { return user.parts.opcode == "rsqrt.approx.ftz.f64"; };
    if (radicand.parts.name() != "fma" || !radicand.operation || radicand.results.size() != 1 ||
        code.constant_in(radicand.operation->operands.back()).empty() ||
        !has_constant(code, radicand, {"0d3FF0000000000000", "0d3FE0000000000000"}) ||
        !any_use_of(code, radicand, estimates_root))
        return {};
    std::vector<const Step*> found{&radicand};
    std::set<std::string_view> results{radicand.results[0]};
    const auto is_result = [&](std::string_view name) { return results.contains(name); };
    const auto is_known = [&](std::string_view name) {
        return is_result(name) || !code.constant_in({std::string(name)}).empty();
    };
    for (const Step& step : std::span(code.steps).subspan(code.index_of(radicand) + 1)) {
        if (step.block != radicand.block) break;
        if (step.parts.name() == "selp" || std::ranges::none_of(step.operands, is_result) ||
            !std::ranges::all_of(step.operands, is_known))
            continue;
        results.insert(step.results.begin(), step.results.end());
        if (step.computes()) found.push_back(&step);
    }
    return found;
}

// The recurrence of `yn` goes on past an overflow, and the function then gives -inf for the NaN.
bool is_term_of_yn(const FunctionSteps& code, const Step& step) {
    const Step* const factor = step.parts.name() == "fma" ? code.made_by(step.parts.operands[1], "mul") : nullptr;
    const Step* const quotient = factor != nullptr ? code.made_by(factor->parts.operands[1], "div") : nullptr;
    if (quotient == nullptr || !has_constant(code, *quotient, {"0f40000000", "0d4000000000000000"})) return false;
    // The function of floats is known by 2 / pi, together with the root of that.
    const auto has = [&](std::string_view size) { return line_has_constant(code, step.source, {size}); };
    return (has(limit_of_y1) || (has("0f3F22F983") && has("0f3F4C422A"))) &&
           !any_use_of(code, step, [&](const Step& user) { return is_term_of_jn(code, user); });
}

// A double's `sinh` is `e + e / (2 * e + 1)`, and that divisor overflows a little before the result does.
bool is_divisor_of_sinh(const FunctionSteps& code, const Step& step) {
    if (step.parts.name() != "fma" || !has_constant(code, step, {"0d4000000000000000"})) return false;
    const auto divides_same_number = [&](const Step& user) {
        return user.parts.name() == "div" && std::ranges::count(step.operands, user.parts.operands[1]) > 0;
    };
    return any_use_of(code, step, divides_same_number) && line_has_constant(code, step.source, {limit_of_sinh});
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
        std::ranges::copy(steps_from_radicand(code, step), std::inserter(trials, trials.end()));
        if (is_divisor_of_sinh(code, step)) trials.insert(&step);
        if (const Step* const estimate = root_estimate_in(code, step)) {
            trials.insert(&step);
            estimates.insert(estimate);
        }
    }
    for (Step& step : code.steps) {
        if (!step.operation) continue;
        if (trials.contains(&step)) step.operation->kind = FloatOperation::Kind::passes;
        if (is_term_of_yn(code, step)) step.operation->has_harmless_nan = true;
        if (estimates.contains(&step)) step.operation->has_harmless_infinity = true;
    }
}

}  // namespace gpudap::backend::probes
