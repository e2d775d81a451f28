#include "backend/cuda/probes/monitors/library/shapes.hpp"

#include <cmath>

#include "base/words.hpp"

namespace gpudap::backend::probes {

bool turns_exponent_over(const InstructionParts& parts) {
    return parts.name() == "xor" && is_one_of(parts.operands.back(), {"2139095040", "2146435072"});
}

bool sums_sizes(const FunctionSteps& code, const Step& step, int most_additions) {
    const auto is_size = [&](std::string_view name) {
        const Step* const sum = code.made_by(name, "add");
        return code.made_by(name, "abs") != nullptr ||
               (sum != nullptr && most_additions > 1 && sums_sizes(code, *sum, most_additions - 1));
    };
    return step.parts.name() == "add" && is_size(step.parts.operands[1]) && is_size(step.parts.operands[2]);
}

// `rnorm3d` adds an infinity to the sum of its arguments' sizes, if that is 0.
bool has_pole_by_sum(const FunctionSteps& code, const Step& step) {
    const Step* const sum = step.parts.opcode == "add.f64" ? code.made_by(step.parts.operands[1], "add") : nullptr;
    return sum != nullptr && sums_sizes(code, *sum) &&
           std::isinf(FloatValue{std::string(step.parts.operands[2])}.literal());
}

}  // namespace gpudap::backend::probes
