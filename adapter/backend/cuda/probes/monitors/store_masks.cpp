// This is the part of `ValueFlow` that finds the values which only go into guarded stores.
#include <algorithm>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::size_t most_masks = 4;

bool stores(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"st", "red", "atom"});
}

std::string_view predicate_of(std::string_view guard) {
    return guard.substr(guard.starts_with('!') ? 1 : 0);
}

}  // namespace

std::set<std::string_view> ValueFlow::masks_of_uses(std::size_t step) const {
    std::set<std::string_view> masks;
    for (const std::string_view result : steps_[step].results) {
        const Register& value = registers_.at(result);
        if (value.is_guard) return {};
        for (const std::size_t use : value.uses) {
            const Step& user = steps_[use];
            // A load or a shuffle has the masks of its own result, which say nothing of its operands.
            if (use <= step || user.masks.empty() || (!only_computes(user.parts) && !stores(user.parts))) return {};
            masks.insert(user.masks.begin(), user.masks.end());
        }
    }
    return masks.size() <= most_masks ? masks : std::set<std::string_view>();
}

void ValueFlow::find_masks() {
    for (const Step& step : steps_) {
        const auto guard = registers_.find(predicate_of(step.parts.guard));
        if (guard != registers_.end()) guard->second.is_guard = true;
    }
    for (std::size_t index = steps_.size(); index-- > 0;) {
        Step& step = steps_[index];
        if (stores(step.parts) && !step.parts.guard.empty()) step.masks = {step.parts.guard};
        if (!stores(step.parts)) step.masks = masks_of_uses(index);
    }
}

std::set<std::string_view> ValueFlow::masks_of(std::size_t instruction) const {
    const auto is_known = [&](std::string_view mask) {
        const auto found = registers_.find(predicate_of(mask));
        return found != registers_.end() && !found->second.definitions.empty() &&
               function_.first + found->second.definitions.back() < instruction;
    };
    const std::set<std::string_view>& masks = step_at(instruction).masks;
    return std::ranges::all_of(masks, is_known) ? masks : std::set<std::string_view>();
}

}  // namespace gpudap::backend::probes
