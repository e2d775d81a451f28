// This is the part of `ValueFlow` that finds the lanes whose values do not matter, because a load or a store is masked.
#include <algorithm>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::size_t most_masks = 16;
constexpr std::size_t longest_recipe = 64;

bool stores(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"st", "red", "atom"});
}

}  // namespace

std::set<std::string_view> ValueFlow::masks_of_uses(std::size_t step) const {
    std::set<std::string_view> masks;
    for (const std::string_view result : steps[step].results) {
        const Register& value = registers.at(result);
        if (value.is_guard) return {};
        for (const std::size_t use : value.uses) {
            const Step& user = steps[use];
            // A load or a shuffle has the masks of its own result, which say nothing of its operands.
            if (user.running_order <= steps[step].running_order || user.masks.empty() ||
                (!only_computes(user.parts) && !stores(user.parts)))
                return {};
            masks.insert(user.masks.begin(), user.masks.end());
        }
    }
    return masks.size() <= most_masks ? masks : std::set<std::string_view>();
}

std::set<std::string_view> ValueFlow::outlets_of_uses(std::size_t step) const {
    std::set<std::string_view> outlets;
    for (const std::string_view result : steps[step].results) {
        for (const std::size_t use : registers.at(result).uses) {
            const Step& user = steps[use];
            const bool hands_on = only_computes(user.parts) && user.parts.name() != "selp";
            if (user.block == steps[step].block && use > step && (hands_on || user.parts.writes_outside_block()))
                outlets.insert(user.outlets.begin(), user.outlets.end());
        }
    }
    while (outlets.size() > most_masks) outlets.erase(std::prev(outlets.end()));
    return outlets;
}

// A compiler may put the end of a loop's body before its start, so this is the order in which a walk leaves the steps.
std::vector<std::size_t> ValueFlow::steps_from_last_to_first() const {
    std::vector<std::size_t> left;
    std::vector<bool> is_seen(steps.size() + 1);
    is_seen.back() = true;
    for (std::vector<std::size_t> path(steps.empty() ? 0 : 1); !path.empty();) {
        const std::size_t index = path.back();
        is_seen[index] = true;
        const std::vector<std::size_t> next = steps_after(index);
        const auto unseen = std::ranges::find_if(next, [&](std::size_t each) { return !is_seen[each]; });
        if (unseen != next.end()) {
            path.push_back(*unseen);
        } else {
            left.push_back(index);
            path.pop_back();
        }
    }
    return left;
}

void ValueFlow::find_masks() {
    for (const Step& step : steps) {
        const auto guard = registers.find(step.parts.predicate());
        if (guard != registers.end()) guard->second.is_guard = true;
    }
    const std::vector<std::size_t> backwards = steps_from_last_to_first();
    for (std::size_t done = 0; done < backwards.size(); ++done)
        steps[backwards[done]].running_order = backwards.size() - done;
    for (const std::size_t index : backwards) {
        Step& step = steps[index];
        const std::size_t target = step.branch_target.value_or(steps.size());
        if (target < steps.size() && steps[target].running_order <= step.running_order)
            cycles_.emplace(steps[target].running_order, step.running_order);
        if (stores(step.parts) && !step.parts.guard.empty()) step.masks = {step.parts.guard};
        if (!stores(step.parts)) step.masks = masks_of_uses(index);
        step.outlets = step.parts.writes_outside_block() ? std::set{step.parts.guard} : outlets_of_uses(index);
    }
}

bool ValueFlow::add_recipe(std::string_view name, std::size_t running_order, std::vector<std::size_t>& recipe,
                           std::size_t depth) const {
    const auto found = registers.find(name);
    if (found == registers.end() || found->second.definitions.size() != 1) return false;
    const std::size_t instruction = function.first + found->second.definitions[0];
    const Step& step = step_at(instruction);
    if (step.running_order == 0) return false;
    if (step.running_order < running_order || std::ranges::count(recipe, instruction) > 0) return true;
    const bool reads_argument = function.is_kernel && step.parts.opcode.starts_with("ld.param") &&
                                contains(step.parts.operands[1], function.name);
    const bool is_repeatable =
        step.parts.guard.empty() && step.parts.operands[0] == name &&
        (reads_argument || is_one_of(step.parts.name(), {"setp", "and", "or", "xor", "not", "add", "sub", "mul", "mad",
                                                         "shl", "shr", "bfe", "mov", "cvt", "min", "max"}));
    const auto is_known = [&](std::string_view operand) {
        return std::ranges::count(step.parts.operands, operand) > 0 &&
               add_recipe(operand, running_order, recipe, depth + 1);
    };
    // A second reader of a product would keep it from being fused.
    if (!is_repeatable || contains(step.parts.opcode, ".f") || contains(step.parts.opcode, ".cc") ||
        depth + recipe.size() >= longest_recipe || !std::ranges::all_of(step.operands, is_known))
        return false;
    recipe.push_back(instruction);
    return true;
}

ValueFlow::Masks ValueFlow::masks_of(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    Masks masks{step.masks};
    for (const std::string_view guard : step.masks) {
        if (!add_recipe(InstructionParts{guard}.predicate(), step.running_order, masks.recipe, 0)) return {};
    }
    return masks;
}

ValueFlow::Masks ValueFlow::outlets_of(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    if (step.outlets.contains("") || step.parts.writes_outside_block()) return {{""}};
    Masks outlets;
    for (const std::string_view guard : step.outlets) {
        if (add_recipe(InstructionParts{guard}.predicate(), step.running_order, outlets.recipe, 0))
            outlets.guards.insert(guard);
    }
    return outlets;
}

std::vector<std::string_view> ValueFlow::results_left_unset(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    std::vector<std::string_view> unset;
    if (step.parts.name() != "ld" || step.parts.guard.empty()) return unset;
    for (const std::string_view result : step.results) {
        if (registers.at(result).definitions.size() == 1) unset.push_back(result);
    }
    return unset;
}

}  // namespace gpudap::backend::probes
