#include "backend/cuda/probes/monitors/library/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/words.hpp"

namespace gpudap::backend::probes {

bool has_constant(const FunctionSteps& code, const Step& step, Sizes sizes) {
    return step.operation && std::ranges::any_of(step.operation->operands, [&](const FloatValue& each) {
               return has_size(code.constant_in(each), sizes);
           });
}

bool line_has_constant(const FunctionSteps& code, PtxSourceLine line, Sizes sizes) {
    const auto is_one = [&](std::string_view operand) { return has_size(operand, sizes); };
    return std::ranges::any_of(code.steps, [&](const Step& step) {
        return step.source == line &&
               (has_constant(code, step, sizes) || std::ranges::any_of(step.parts.operands, is_one));
    });
}

bool any_use_of(const FunctionSteps& code, const Step& maker, const std::function<bool(const Step&)>& holds) {
    return std::ranges::any_of(code.final_uses_of(code.index_of(maker)),
                               [&](std::size_t use) { return holds(code.steps[use]); });
}

bool is_compared_with(const FunctionSteps& code, const Step& maker, Sizes sizes) {
    return any_use_of(code, maker, [&](const Step& user) {
        return user.parts.name() == "setp" && has_size(user.parts.operands[2], sizes);
    });
}

// Where the argument is `-x`, the compiler folds the sign into the sum.
bool doubles(const FunctionSteps& code, const Step& step) {
    const std::vector<std::string_view>& operands = step.parts.operands;
    if (step.parts.name() == "add") return operands[1] == operands[2];
    // Twice a product becomes that product, fused with its own sum.
    const Step* const product = step.parts.name() == "fma" ? code.made_by(operands[3], "mul") : nullptr;
    if (product != nullptr && std::ranges::is_permutation(product->operands, std::span(operands).subspan(1, 2)))
        return true;
    if (is_one_of(step.parts.name(), {"mul", "fma"})) return FloatValue{std::string(operands[2])}.literal() == -2;
    const auto negates = [&](std::string_view name, std::string_view other) {
        const Step* const negation = code.made_by(name, "neg");
        return negation != nullptr && negation->parts.operands[1] == other;
    };
    return step.parts.name() == "sub" && (negates(operands[1], operands[2]) || negates(operands[2], operands[1]));
}

bool turns_exponent_over(const InstructionParts& parts) {
    return parts.name() == "xor" && is_one_of(parts.operands.back(), {"2139095040", "2146435072"});
}

bool is_size(const FunctionSteps& code, std::string_view name) {
    const Step* const widening = code.made_by(name, "cvt");
    return code.made_by(widening != nullptr ? widening->parts.operands[1] : name, "abs") != nullptr;
}

bool sums_sizes(const FunctionSteps& code, const Step& step, int most_additions) {
    const auto is_term = [&](std::string_view name) {
        const Step* const sum = code.made_by(name, "add");
        return is_size(code, name) ||
               (sum != nullptr && most_additions > 1 && sums_sizes(code, *sum, most_additions - 1));
    };
    return step.parts.name() == "add" && is_term(step.parts.operands[1]) && is_term(step.parts.operands[2]);
}

// The recurrence of `jn` is scaled down whenever a term passes 1e15.
bool is_term_of_jn(const FunctionSteps& code, const Step& step) {
    return is_compared_with(code, step, {"0f58635FA9", "0d430C6BF526340000"}) &&
           line_has_constant(code, step.source, {"0f26901D7D", "0d3CD203AF9EE75616"});
}

// `rnorm3d` adds an infinity to the sum of its arguments' sizes, if that is 0.
bool has_pole_by_sum(const FunctionSteps& code, const Step& step) {
    const Step* const sum = step.parts.opcode == "add.f64" ? code.made_by(step.parts.operands[1], "add") : nullptr;
    return sum != nullptr && sums_sizes(code, *sum) &&
           std::isinf(FloatValue{std::string(step.parts.operands[2])}.literal());
}

}  // namespace gpudap::backend::probes
