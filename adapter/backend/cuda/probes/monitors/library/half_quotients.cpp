#include "backend/cuda/probes/monitors/library/half_quotients.hpp"

#include "backend/cuda/probes/monitors/library/shapes.hpp"

namespace gpudap::backend::probes {
namespace {

bool is_in_header_of_halves(const FunctionSteps& code, const Step& step) {
    const auto file = code.module.files.find(step.source.file);
    return file != code.module.files.end() && file->second.ends_with("/cuda_fp16.hpp");
}

// This step is left to know the division by where the assembler has dropped its code, and so its lines.
bool corrects_quotient(const FunctionSteps& code, const Step& inverse, const Step& product) {
    return code.made_by(inverse.parts.operands[1], "cvt") != nullptr &&
           any_use_of(code, inverse, [&](const Step& user) {
               return user.parts.name() == "fma" && user.parts.operands[3] == product.parts.operands[0];
           });
}

}  // namespace

void restore_half_quotients(FunctionSteps& code) {
    for (Step& step : code.steps) {
        if (step.parts.name() != "mul" || !step.operation) continue;
        for (const std::size_t side : {0, 1}) {
            const Step* const inverse = code.made_by(step.parts.operands.at(1 + side), "rcp");
            if (inverse == nullptr || inverse->parts.opcode != "rcp.approx.ftz.f32" || inverse->operands.size() != 1)
                continue;
            const bool is_in_header = inverse->source == step.source && is_in_header_of_halves(code, step);
            if (!is_in_header && !corrects_quotient(code, *inverse, step)) continue;
            std::optional<FloatOperation>& reciprocal = code.steps[code.index_of(*inverse)].operation;
            if (!reciprocal) continue;
            reciprocal->has_harmless_infinity = true;
            step.operation->operands = {step.operation->operands.at(1 - side), reciprocal->operands.at(0)};
            step.operation->formula = "{} / {}";
            step.operation->has_limited_domain = true;
            code.add_use(inverse->operands[0], code.index_of(step));
            break;
        }
    }
}

}  // namespace gpudap::backend::probes
