#include "backend/cuda/probes/monitors/library/powers.hpp"

#include <algorithm>

#include "backend/cuda/probes/monitors/library/shapes.hpp"

namespace gpudap::backend::probes {
namespace {

// With these factors, the logarithm or the power is the user's own, but to the base of e or of 10.
bool changes_base(const FunctionSteps& code, const Step& product) {
    return has_constant(code, product, {"0f3F317218", "0f3E9A209B"}) || scales_exponent(code, product);
}

}  // namespace

bool ends_fast_power(const FunctionSteps& code, const Step& step) {
    if (step.parts.name() != "ex2" || step.operands.empty()) return false;
    const auto is_logarithm = [&](std::string_view name) { return code.made_by(name, "lg2") != nullptr; };
    const Step* const negation = code.made_by(step.operands[0], "neg");
    const std::string_view exponent = negation != nullptr ? negation->parts.operands[1] : step.operands[0];
    // A square has the logarithm added to itself.
    const Step* multiple = code.made_by(exponent, "mul");
    if (multiple == nullptr) multiple = code.made_by(exponent, "add");
    return is_logarithm(exponent) || (multiple != nullptr && std::ranges::any_of(multiple->operands, is_logarithm) &&
                                      !changes_base(code, *multiple));
}

std::optional<std::size_t> exponent_of_fast_power(const FunctionSteps& code, const Step& step) {
    if (step.parts.name() != "mul" || step.results.size() != 1 || changes_base(code, step)) return std::nullopt;
    const auto is_power = [&](std::size_t use) { return code.steps[use].parts.name() == "ex2"; };
    if (!std::ranges::all_of(code.final_uses_of(code.index_of(step)), is_power)) return std::nullopt;
    for (const std::size_t logarithm : {0, 1}) {
        if (code.made_by(step.parts.operands.at(1 + logarithm), "lg2") != nullptr) return 1 - logarithm;
    }
    return std::nullopt;
}

// The constants are log2(e) and log2(10). The functions of bfloat16 may hide theirs, but they alone go on to take the
// power in the register that holds the exponent.
bool scales_exponent(const FunctionSteps& code, const Step& step) {
    if (has_constant(code, step, {"0f3FB8AA3B", "0f3FB8AA3C", "0f40549A78"})) return true;
    const std::size_t index = code.index_of(step);
    if (step.parts.name() != "mul" || index + 2 >= code.steps.size()) return false;
    const InstructionParts& next = code.steps[index + 1].parts;
    const InstructionParts& power = code.steps[index + 2].parts;
    const bool is_moved = next.name() == "mov" && next.operands[1] == step.parts.operands[0];
    return power.name() == "ex2" && power.operands[0] == power.operands[1] &&
           power.operands[1] == (is_moved ? next : step.parts).operands[0];
}

}  // namespace gpudap::backend::probes
