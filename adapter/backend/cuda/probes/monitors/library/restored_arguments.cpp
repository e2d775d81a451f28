#include "backend/cuda/probes/monitors/library/restored_arguments.hpp"

#include <algorithm>
#include <span>

#include "backend/cuda/probes/monitors/library/shapes.hpp"

namespace gpudap::backend::probes {
namespace {

void add_operand(FunctionSteps& code, const Step& step, std::string_view argument) {
    const std::size_t index = code.index_of(step);
    std::optional<FloatOperation>& operation = code.steps[index].operation;
    if (!operation || !code.registers.contains(argument)) return;
    operation->operands.push_back({std::string(argument)});
    code.add_use(argument, index);
}

// `tgammaf` takes 41.1 for any greater argument, and overflows just before it multiplies by the root of 2 pi. In
// Triton's library it takes 36, and overflows as it multiplies by one less than that.
const Step* overflow_after_clamp(const FunctionSteps& code, const Step& clamp) {
    const bool is_tritons = clamp.parts.operands[1] == "0f42100000";
    if ((!is_tritons && clamp.parts.operands[1] != "0f42246666") || !code.has_polynomial(clamp.source)) return nullptr;
    for (const Step& step : std::span(code.steps).subspan(code.index_of(clamp))) {
        if (step.parts.name() != "mul") continue;
        const std::vector<std::string_view>& operands = step.parts.operands;
        const Step* const factor = code.made_by(operands[1], is_tritons ? "add" : "mul");
        if (factor == nullptr) continue;
        if (!is_tritons && operands[2] == "0f40206C99") return factor;
        if (is_tritons && factor->parts.operands[1] == clamp.parts.operands[0] &&
            code.made_by(operands[2], "div") != nullptr)
            return &step;
    }
    return nullptr;
}

// Before CUDA 13, `scalbnf` multiplies its argument by a power of 2 three times, and then by what is left.
void restore_scaled_argument(FunctionSteps& code, const Step& last) {
    const Step* const third = code.made_by(last.parts.operands[2], "mul");
    const Step* const second = third != nullptr ? code.made_by(third->parts.operands[2], "mul") : nullptr;
    const Step* const first = second != nullptr ? code.made_by(second->parts.operands[2], "mul") : nullptr;
    if (first == nullptr) return;
    const std::string_view factor = first->parts.operands[2];
    if (second->parts.operands[1] != factor || third->parts.operands[1] != factor) return;
    for (const std::string_view name : std::set{factor, last.parts.operands[1]}) {
        const Step* const power = code.made_by(name, "ex2");
        // The argument must be known by then.
        if (power != nullptr && power->block == first->block && power->source == first->source &&
            code.registers.contains(first->parts.operands[1]) &&
            code.maker_of(first->parts.operands[1], code.index_of(*power)))
            add_operand(code, *power, first->parts.operands[1]);
    }
}

}  // namespace

void restore_arguments(FunctionSteps& code) {
    for (const Step& step : code.steps) {
        if (step.parts.opcode.ends_with(".f32") && step.parts.name() == "mul") restore_scaled_argument(code, step);
        const Step* const overflow = step.parts.name() == "selp" ? overflow_after_clamp(code, step) : nullptr;
        if (overflow != nullptr) add_operand(code, *overflow, step.parts.operands[2]);
    }
}

}  // namespace gpudap::backend::probes
