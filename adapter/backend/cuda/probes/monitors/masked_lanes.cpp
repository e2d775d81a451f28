// This is the part of `ValueFlow` that finds the lanes whose values do not matter, because a load or a store is masked.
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
            if (user.running_order <= steps_[step].running_order || user.masks.empty() ||
                (!only_computes(user.parts) && !stores(user.parts)))
                return {};
            masks.insert(user.masks.begin(), user.masks.end());
        }
    }
    return masks.size() <= most_masks ? masks : std::set<std::string_view>();
}

// A compiler may put the end of a loop's body before its start, so this is the order in which a walk leaves the steps.
std::vector<std::size_t> ValueFlow::steps_from_last_to_first() const {
    std::map<std::string_view, std::size_t> labels;
    const auto first_label = std::ranges::lower_bound(module_.labels, function_.first, {}, &PtxLabel::instruction);
    for (auto label = first_label; label != module_.labels.end() && label->instruction < function_.end; ++label) {
        // Blocks of inline assembly may use one name again.
        if (!labels.emplace(label->name, label->instruction - function_.first).second)
            labels[label->name] = steps_.size();
    }
    std::vector<std::size_t> left;
    std::vector<bool> is_seen(steps_.size());
    for (std::vector<std::size_t> path(steps_.empty() ? 0 : 1); !path.empty();) {
        const std::size_t index = path.back();
        is_seen[index] = true;
        const InstructionParts& parts = steps_[index].parts;
        const auto target = parts.name() == "bra" ? labels.find(parts.operands.back()) : labels.end();
        const bool jumps = target != labels.end() && target->second < steps_.size();
        const bool goes_on = !jumps || !parts.guard.empty();
        if (jumps && !is_seen[target->second]) {
            path.push_back(target->second);
        } else if (goes_on && index + 1 < steps_.size() && !is_seen[index + 1]) {
            path.push_back(index + 1);
        } else {
            left.push_back(index);
            path.pop_back();
        }
    }
    return left;
}

void ValueFlow::find_masks() {
    for (const Step& step : steps_) {
        const auto guard = registers_.find(predicate_of(step.parts.guard));
        if (guard != registers_.end()) guard->second.is_guard = true;
    }
    const std::vector<std::size_t> backwards = steps_from_last_to_first();
    for (std::size_t done = 0; done < backwards.size(); ++done)
        steps_[backwards[done]].running_order = backwards.size() - done;
    for (const std::size_t index : backwards) {
        Step& step = steps_[index];
        if (stores(step.parts) && !step.parts.guard.empty()) step.masks = {step.parts.guard};
        if (!stores(step.parts)) step.masks = masks_of_uses(index);
    }
}

std::set<std::string_view> ValueFlow::masks_of(std::size_t instruction) const {
    const auto is_known = [&](std::string_view mask) {
        const auto found = registers_.find(predicate_of(mask));
        if (found == registers_.end() || found->second.definitions.size() != 1) return false;
        const std::size_t order = steps_[found->second.definitions[0]].running_order;
        return order != 0 && order < step_at(instruction).running_order;
    };
    const std::set<std::string_view>& masks = step_at(instruction).masks;
    return std::ranges::all_of(masks, is_known) ? masks : std::set<std::string_view>();
}

std::vector<std::string_view> ValueFlow::results_left_unset(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    std::vector<std::string_view> unset;
    if (step.parts.name() != "ld" || step.parts.guard.empty()) return unset;
    for (const std::string_view result : step.results) {
        if (registers_.at(result).definitions.size() == 1) unset.push_back(result);
    }
    return unset;
}

}  // namespace gpudap::backend::probes
