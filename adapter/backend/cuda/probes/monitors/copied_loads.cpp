// This is the part of `ValueFlow` that follows what code built with -G loads and then only copies.
#include <algorithm>
#include <utility>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {

bool ValueFlow::only_copies(const Step& step) {
    return is_one_of(step.parts.name(), {"mov", "selp", "prmt", "neg", "abs"}) ||
           (step.parts.name() == "cvt" && step.operation && !step.computes());
}

bool ValueFlow::takes_as_integer(const Step& user, std::string_view name) const {
    if (user.parts.name() == "mov" && user.results.size() == 1 && user.operands.size() == 1)
        return registers.at(user.results[0]).is_integer;
    return user.parts.has_address_in(name) ||
           (!FloatFormat::named(parts_of_opcode(user.parts.opcode).back()) &&
            is_one_of(user.parts.name(), {"add", "sub", "mul", "mad", "div", "rem", "setp", "cvta"})) ||
           user.parts.opcode == "cvt.s64.s32";
}

// A register of inline assembly is not followed, and so may hold anything.
bool ValueFlow::may_copy_load(const Step& step) const {
    if (step.parts.name().starts_with("ld"))
        return !step.operation && !(function.is_kernel && contains(step.parts.operands.back(), function.name));
    const auto holds_load = [this](std::string_view name) { return may_be_copy_of_load(name); };
    return only_copies(step) &&
           (std::ranges::any_of(step.operands, holds_load) ||
            (step.operands.empty() && (step.parts.name() != "mov" || step.parts.operands[1].starts_with('{'))));
}

void ValueFlow::follow_copied_loads() {
    for (std::size_t index = steps.size(); index-- > 0;) {
        Step& step = steps[index];
        for (const std::string_view name : step.operands) {
            if (!format_of(name) && takes_as_integer(step, name)) registers.at(name).is_integer = true;
        }
        step.is_surely_used = step.results.size() == 1 && step.operation && only_copies(step) &&
                              step.parts.name() != "selp" && format_of(step.results[0]) &&
                              is_surely_used(step.results[0], index);
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (const Step& step : steps) {
            for (const std::string_view name : step.results) {
                Register& value = registers.at(name);
                if (value.may_be_copy_of_load || value.is_integer || !may_copy_load(step)) continue;
                value.may_be_copy_of_load = has_changed = true;
            }
        }
    }
}

bool ValueFlow::may_be_copy_of_load(std::string_view name) const {
    const auto found = registers.find(name);
    return found == registers.end() || found->second.may_be_copy_of_load;
}

}  // namespace gpudap::backend::probes
