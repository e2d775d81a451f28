// This is the part of `ValueFlow` that finds the *trials* of inlined maths functions: values that a function computes
// only to inspect them. These overflow for the largest numbers, or make a NaN of an infinity, and yet harm nothing.
#include <algorithm>
#include <cmath>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

bool tests_equality(const InstructionParts& parts) {
    return parts.name() == "setp" && (contains(parts.opcode, ".eq") || contains(parts.opcode, ".ne"));
}

bool tests_for_nan(const InstructionParts& parts) {
    return parts.name() == "testp" || contains(parts.opcode, ".nan") || contains(parts.opcode, ".num") ||
           (!tests_equality(parts) && std::isinf(FloatValue{std::string(parts.operands.back())}.literal()));
}

}  // namespace

// Where the argument is `-x`, the compiler folds the sign into the sum.
bool ValueFlow::doubles(const Step& step) const {
    const std::vector<std::string_view>& operands = step.parts.operands;
    if (step.parts.name() == "add") return operands[1] == operands[2];
    if (step.parts.name() == "mul") return FloatValue{std::string(operands[2])}.literal() == -2;
    const auto negates = [this](std::string_view name, std::string_view other) {
        const Step* const negation = made_by(name, "neg");
        return negation != nullptr && negation->parts.operands[1] == other;
    };
    return step.parts.name() == "sub" && (negates(operands[1], operands[2]) || negates(operands[2], operands[1]));
}

bool ValueFlow::sums_sizes(const Step& step) const {
    const auto is_size = [this](std::string_view name) {
        const Step* const sum = made_by(name, "add");
        return made_by(name, "abs") != nullptr || (sum != nullptr && sums_sizes(*sum));
    };
    return step.parts.name() == "add" && is_size(step.parts.operands[1]) && is_size(step.parts.operands[2]);
}

// `atan2` and `norm3d` look for a NaN among their arguments in this way, and `rnorm3d` for its pole too.
bool ValueFlow::tries_sum_of_sizes(std::size_t sum) const {
    bool goes_on = false;
    for (const std::size_t use : final_uses_of(sum)) {
        const Step& user = steps_[use];
        if (!user.computes()) continue;
        goes_on = user.source == steps_[sum].source &&
                  (has_pole_by_sum(user) || (sums_sizes(user) && tries_sum_of_sizes(use)));
        if (!goes_on) return false;
    }
    const auto finds_nan = [this](const Step* test) {
        const std::string_view limit = test->parts.operands.back();
        return tests_for_nan(test->parts) || made_by(limit, "max") != nullptr || made_by(limit, "abs") != nullptr;
    };
    const std::vector<const Step*> inspections = inspections_on_line_of(sum);
    return goes_on || (!inspections.empty() && std::ranges::all_of(inspections, finds_nan));
}

bool ValueFlow::tries_double(std::size_t sum) const {
    const std::vector<const Step*> inspections = inspections_on_line_of(sum);
    // `pow` makes its pole of twice a zero.
    if (std::ranges::any_of(inspections, [](const Step* each) { return turns_exponent_over(each->parts); }))
        return true;
    // `sinpi` counts half turns.
    if (inspections.size() == 1 && inspections[0]->parts.name() == "cvt") return has_polynomial(steps_[sum].source);
    // `cbrt` looks for a number that is its own double, and `remainder` for half of its divisor.
    return std::ranges::all_of(inspections, [](const Step* each) { return each->operands.size() == 2; }) &&
           std::ranges::any_of(inspections, [](const Step* each) { return tests_equality(each->parts); });
}

std::vector<const ValueFlow::Step*> ValueFlow::inspections_on_line_of(std::size_t maker) const {
    std::vector<const Step*> inspections;
    for (const std::size_t use : final_uses_of(maker)) {
        if (steps_[use].inspector != Inspector::nobody && steps_[use].source == steps_[maker].source)
            inspections.push_back(&steps_[use]);
    }
    return inspections;
}

bool ValueFlow::is_trial_of_library(std::size_t index) const {
    const Step& step = steps_[index];
    const auto may_be_fused = [this](std::string_view name) {
        return std::ranges::any_of(registers_.at(name).definitions,
                                   [this](std::size_t each) { return steps_[each].last_fused_sum != 0; });
    };
    if (!step.computes() || step.parts.operands.size() != 3) return false;
    // `pow` takes twice the whole part of half a number from it, to see whether it is odd.
    const auto is_even_part = [this](std::string_view name) {
        const Step* const even = made_by(name, "add") != nullptr ? made_by(name, "add") : made_by(name, "mul");
        const Step* const whole = even != nullptr && doubles(*even) ? made_by(even->parts.operands[1], "cvt") : nullptr;
        return whole != nullptr && contains(whole->parts.opcode, ".rzi");
    };
    if (step.parts.name() == "sub" && std::ranges::any_of(step.operands, is_even_part))
        return !inspections_on_line_of(index).empty();
    if (std::ranges::any_of(step.operands, may_be_fused)) return false;
    // `fmodf` sees whether a quotient would have more bits than a float.
    if (step.parts.name() == "mul" && step.parts.operands[2] == "0f4B000000")
        return made_by(step.parts.operands[1], "abs") != nullptr && !inspections_on_line_of(index).empty();
    return (doubles(step) && tries_double(index)) || (sums_sizes(step) && tries_sum_of_sizes(index));
}

void ValueFlow::find_library_trials() {
    std::vector<std::size_t> trials;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (is_trial_of_library(index)) trials.push_back(index);
    }
    for (const std::size_t trial : trials) {
        if (std::optional<FloatOperation>& operation = steps_[trial].operation)
            operation->kind = FloatOperation::Kind::passes;
    }
}

}  // namespace gpudap::backend::probes
