#include "backend/cuda/probes/monitors/library/overflows_before_nans.hpp"

#include <algorithm>

#include "backend/cuda/probes/monitors/library/shapes.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

// `erfinvf` picks its polynomial by the logarithm of `1 - x * x`.
bool squares_for_erfinv(const FunctionSteps& code, const Step& step) {
    return step.parts.name() == "fma" && any_use_of(code, step, [&](const Step& user) {
               return user.parts.name() == "lg2" && is_compared_with(code, user, {"0f41033333"});
           });
}

// `normcdfinv` is `erfcinv` of twice its argument, times the root of 2.
bool doubles_for_normcdfinv(const FunctionSteps& code, const Step& step) {
    return doubles(code, step) && is_compared_with(code, step, {"0f3B5ED289", "0d3F4FA4D2AD8F904D"}) &&
           line_has_constant(code, step.source, {"0f3FB504F3", "0d3FF6A09E667F3BCC", "0d3FF6A09E667F3BCD"});
}

// `atanh` divides twice a size by what that size lacks of 1.
bool doubles_for_atanh(const FunctionSteps& code, const Step& step) {
    if (step.parts.opcode != "add.f64" || !doubles(code, step)) return false;
    const std::string_view size = step.parts.operands[1];
    return code.made_by(size, "abs") != nullptr && any_use_of(code, step, [&](const Step& user) {
               const Step* const rest =
                   user.parts.name() == "div" ? code.made_by(user.parts.operands[2], "sub") : nullptr;
               return rest != nullptr && rest->parts.operands[2] == size;
           });
}

// With fast maths, `cbrtf` takes a tiny number for 0, and multiplies that by a negative power of it.
bool estimates_cube_root(const FunctionSteps& code, const Step& step) {
    if (step.parts.name() != "lg2") return false;
    const auto takes_size = [&](const Step& user) {
        return user.parts.name() == "mul" && std::ranges::count(user.operands, step.parts.operands[1]) > 0;
    };
    const auto is_power = [&](const Step& user) {
        return user.parts.name() == "ex2" && any_use_of(code, user, takes_size);
    };
    return any_use_of(code, step, [&](const Step& user) {
        return has_constant(code, user, {"0f3F2AAAAB", "0f3EAAAAAB"}) && any_use_of(code, user, is_power);
    });
}

// For a tiny argument, the recurrence of `jn` grows faster than it is scaled down. A term is a multiple of the last
// one, by a factor that is divided by the argument.
void add_with_factors(const FunctionSteps& code, const Step& step, std::set<const Step*>& found) {
    if (!found.insert(&step).second || step.parts.name() == "div") return;
    for (const std::string_view operand : step.operands) {
        const std::optional<std::size_t> maker = code.maker_of(operand, code.index_of(step));
        if (!maker || code.steps[*maker].source != step.source) continue;
        // A double is compared only once it has been made a float.
        const Step& part = code.steps[*maker];
        if (step.parts.name() == "cvt" || is_one_of(part.parts.name(), {"mul", "div"}) || doubles(code, part))
            add_with_factors(code, part, found);
    }
}

}  // namespace

void find_overflows_before_nans(FunctionSteps& code) {
    std::set<const Step*> found;
    for (const Step& step : code.steps) {
        if (!step.computes()) continue;
        if (estimates_cube_root(code, step)) found.insert(&step);
        if (!code.has_polynomial(step.source)) continue;
        if (squares_for_erfinv(code, step) || doubles_for_normcdfinv(code, step) || doubles_for_atanh(code, step))
            found.insert(&step);
        if (is_term_of_jn(code, step)) add_with_factors(code, step, found);
    }
    for (Step& step : code.steps) {
        if (step.operation && found.contains(&step)) step.operation->has_harmless_infinity = true;
    }
}

}  // namespace gpudap::backend::probes
