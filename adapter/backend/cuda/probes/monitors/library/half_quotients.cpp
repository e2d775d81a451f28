#include "backend/cuda/probes/monitors/library/half_quotients.hpp"

#include "backend/cuda/probes/monitors/library/shapes.hpp"

namespace gpudap::backend::probes {
namespace {

bool is_in_header_of_halves(const FunctionSteps& code, const Step& step) {
    const auto file = code.module.files.find(step.source.file);
    return file != code.module.files.end() && file->second.ends_with("/cuda_fp16.hpp");
}

// Where the lines are lost, the division is known by the step that corrects it with a multiple of its own error.
bool corrects_quotient(const FunctionSteps& code, const Step& inverse, const Step& product) {
    const std::string_view quotient = product.parts.operands[0];
    return any_use_of(code, inverse, [&](const Step& user) {
        if (user.parts.name() != "fma" || user.parts.operands[3] != quotient) return false;
        const Step* const error = code.made_by(user.parts.operands[2], "fma");
        return error != nullptr && error->parts.operands[2] == quotient;
    });
}

void restore_quotient(FunctionSteps& code, const Step& step, FloatOperation& product) {
    for (const std::size_t side : {0, 1}) {
        const Step* const inverse = code.made_by(step.parts.operands.at(1 + side), "rcp");
        if (inverse == nullptr || inverse->parts.opcode != "rcp.approx.ftz.f32" || inverse->operands.size() != 1)
            continue;
        const bool is_in_header = inverse->source == step.source && is_in_header_of_halves(code, step);
        std::optional<FloatOperation>& reciprocal = code.steps[code.index_of(*inverse)].operation;
        if (!reciprocal || (!is_in_header && !corrects_quotient(code, *inverse, step))) continue;
        reciprocal->has_harmless_infinity = true;
        product.operands = {product.operands.at(1 - side), reciprocal->operands.at(0)};
        product.formula = "{} / {}";
        product.has_limited_domain = true;
        code.add_use(inverse->operands[0], code.index_of(step));
        return;
    }
}

}  // namespace

void restore_half_quotients(FunctionSteps& code) {
    for (Step& step : code.steps) {
        std::optional<FloatOperation>& operation = step.operation;
        if (operation && step.parts.name() == "mul") restore_quotient(code, step, *operation);
    }
}

}  // namespace gpudap::backend::probes
