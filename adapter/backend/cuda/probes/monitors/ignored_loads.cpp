// This is the part of `ValueFlow` that finds the loaded floats which the code may ignore, such as the padding at the
// end of a vector. A NaN among them counts only where it is used.
#include <algorithm>
#include <iterator>
#include <utility>

#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {

// An operation whose result has an origin cannot show its operands, so no computed register is given one for a load's
// sake. Nor is one that goes round a loop, since it would outlast the note of its address.
bool ValueFlow::can_hold_loaded_nan(std::string_view name, const Step& step) const {
    const Register& value = registers.at(name);
    const auto is_copy = [this](std::size_t definition) {
        const Step& maker = steps[definition];
        return maker.operation ? maker.operation->kind >= FloatOperation::Kind::passes
                               : is_one_of(maker.parts.name(), {"ld", "ldu", "mov"});
    };
    const auto is_carried = [&](std::size_t use) { return comes_round_loop(value, use); };
    return value.format && std::ranges::all_of(value.definitions, is_copy) &&
           (step.parts.name().starts_with("ld") || std::ranges::none_of(value.uses, is_carried));
}

bool ValueFlow::only_converts(const Step& step) const {
    if (step.operands.empty() || step.results.empty() || step.inspector != Inspector::nobody || step.computes())
        return false;
    const std::optional<FloatFormat> format = format_of(step.operands.back());
    if (!format || step.operands.size() != (format->is_upper_half ? 2 : 1)) return false;
    const bool widens = format->is_upper_half || step.parts.operands[1].starts_with("{0,");
    const bool unpacks = step.parts.name() == "mov" && !with_made_origins_.contains(step.operands.back()) &&
                         (format->is_pair ? step.results.size() == 2 : widens);
    const auto can_follow = [&](std::string_view name) { return !is_used(name) || can_hold_loaded_nan(name, step); };
    return (step.operation ? is_one_of(step.parts.name(), {"mov", "cvt", "neg", "abs"}) : unpacks) &&
           std::ranges::all_of(step.results, can_follow);
}

bool ValueFlow::always_takes_operands(std::size_t use, std::size_t definition) const {
    const Step& user = steps[use];
    // With -G, any store may be to the stack.
    if (module.is_debug) return only_copies(user) ? user.is_surely_used : user.parts.name() != "st";
    if (user.inspector != Inspector::nobody) return user.inspector == Inspector::user && !user.is_computed_ahead;
    if (use > definition && only_converts(user))
        return std::ranges::all_of(user.results, [&](std::string_view name) { return is_surely_used(name, use); });
    return !user.operation || user.results.size() != 1 ||
           (!may_drop_operand(user) && fate_of(user.results[0]) == Fate::kept);
}

bool ValueFlow::is_surely_used(std::string_view name, std::size_t definition) const {
    const Register& value = registers.at(name);
    std::vector<bool> is_settled(steps.size());
    for (const std::size_t use : value.uses) is_settled[use] = always_takes_operands(use, definition);
    for (std::vector<std::size_t> open = steps_after(definition); !open.empty();) {
        const std::size_t index = open.back();
        open.pop_back();
        if (index == steps.size()) return false;
        if (is_settled[index]) continue;
        is_settled[index] = true;
        const bool overwrites =
            steps[index].parts.guard.empty() && std::ranges::binary_search(value.definitions, index);
        if (index == definition || overwrites) return false;
        for (const std::size_t next : steps_after(index)) open.push_back(next);
    }
    return true;
}

bool ValueFlow::passes_loaded_nan(std::size_t index, std::string_view result) const {
    const Step& step = steps[index];
    if (std::ranges::none_of(step.operands, [this](auto name) { return may_hold_loaded_nan(name); })) return false;
    if (step.operation && with_made_origins_.contains(result)) return true;
    if (only_converts(step)) return !step.operation || !is_surely_used(result, index);
    return is_undecided(step, result) && can_hold_loaded_nan(result, step);
}

void ValueFlow::find_ignored_loads() {
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const std::vector<MemoryAccess> accesses = memory_accesses_of(steps[index].parts);
        if (accesses.size() != 1 || accesses[0].kind != MemoryAccess::Kind::read) continue;
        for (const std::string_view name : steps[index].results) {
            if (!is_used(name) || fate_of(name) == Fate::inspected || is_surely_used(name, index)) continue;
            if (!format_of(name)) note_format(name, FloatFormat::named(accesses[0].type));
            if (with_made_origins_.contains(name) || can_hold_loaded_nan(name, steps[index]))
                with_loaded_nans_.insert(name);
        }
    }
}

// A value that leaves the load's block may stay in use through any round of a loop that it touches.
std::pair<std::size_t, std::size_t> ValueFlow::life_of_loaded_nans(std::size_t load) const {
    std::pair life(running_order_of(load), running_order_of(load));
    bool stays_in_block = true;
    const auto include = [&](std::size_t index) {
        const Step& step = steps[index];
        stays_in_block = stays_in_block && step.block == step_at(load).block;
        life = {std::min(life.first, step.running_order), std::max(life.second, step.running_order)};
    };
    std::set<std::size_t> seen;
    for (std::vector<std::size_t> open{load - function.first}; !open.empty();) {
        const std::size_t index = open.back();
        const Step& step = steps[index];
        open.pop_back();
        include(index);
        stays_in_block = stays_in_block && function.first + index >= load;
        for (const std::string_view result : step.results) {
            if (!may_hold_loaded_nan(result) && !step.is_computed_ahead && step.last_fused_sum == 0) continue;
            std::ranges::for_each(registers.at(result).definitions, include);
            std::ranges::copy_if(registers.at(result).uses, std::back_inserter(open),
                                 [&seen](std::size_t use) { return seen.insert(use).second; });
        }
    }
    for (const auto& [start, end] : cycles_) {
        if (!stays_in_block && start <= life.second && life.first <= end)
            life = {std::min(life.first, start), std::max(life.second, end)};
    }
    return life;
}

void ValueFlow::follow_ignored_loads() {
    for (bool has_changed = !with_loaded_nans_.empty(); std::exchange(has_changed, false);) {
        for (std::size_t index = 0; index < steps.size(); ++index) {
            for (const std::string_view result : steps[index].results) {
                if (may_hold_loaded_nan(result) || !is_used(result) || !passes_loaded_nan(index, result)) continue;
                with_loaded_nans_.insert(result);
                has_changed = true;
            }
        }
    }
}

}  // namespace gpudap::backend::probes
