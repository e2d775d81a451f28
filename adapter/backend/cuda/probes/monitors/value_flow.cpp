#include "backend/cuda/probes/monitors/value_flow.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "backend/cuda/probes/code/fusions.hpp"
#include "backend/cuda/probes/monitors/library/half_quotients.hpp"
#include "backend/cuda/probes/monitors/library/infinities.hpp"
#include "backend/cuda/probes/monitors/library/inspections.hpp"
#include "backend/cuda/probes/monitors/library/overflows_before_nans.hpp"
#include "backend/cuda/probes/monitors/library/powers.hpp"
#include "backend/cuda/probes/monitors/library/restored_arguments.hpp"
#include "backend/cuda/probes/monitors/library/trials.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr int most_steps_to_test = 2;

bool limits(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"min", "max"}) || clamps(parts);
}

}  // namespace

ValueFlow::ValueFlow(const PtxModule& own_module, const PtxFunction& own_function)
    : FunctionSteps(own_module, own_function) {
    restore_half_quotients(*this);
    if (module.is_debug) {
        follow_copied_loads();
        return;
    }
    find_fusions();
    find_inspections(*this);
    find_library_trials(*this);
    find_overflows_before_nans(*this);
    find_library_infinities(*this);
    restore_arguments(*this);
    find_results_computed_ahead();
    find_fates();
    find_origins();
    find_ignored_loads();
    follow_ignored_loads();
    find_masks();
}

bool ValueFlow::may_drop_operand(const Step& step) const {
    return (step.operation && step.operation->kind == FloatOperation::Kind::selects) || ends_fast_power(*this, step);
}

bool ValueFlow::scales_exponent(std::size_t instruction) const {
    return probes::scales_exponent(*this, step_at(instruction));
}

std::optional<std::size_t> ValueFlow::exponent_of_fast_power(std::size_t instruction) const {
    return probes::exponent_of_fast_power(*this, step_at(instruction));
}

void ValueFlow::add_tested_floats(std::string_view predicate, int steps_left, std::vector<FloatValue>& floats) const {
    for (const std::string_view logic : {"and", "or", "not"}) {
        const Step* const step = steps_left > 0 ? made_by(predicate, logic) : nullptr;
        if (step == nullptr) continue;
        for (const std::string_view part : step->operands) add_tested_floats(part, steps_left - 1, floats);
    }
    const Step* const test = made_by(predicate, "setp");
    if (test == nullptr) return;
    for (const std::string_view operand : test->operands)
        std::ranges::move(floats_behind(operand), std::back_inserter(floats));
}

std::vector<FloatValue> ValueFlow::floats_tested_for(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    std::vector<FloatValue> floats;
    if (step.parts.name() == "selp") {
        add_tested_floats(step.parts.operands.back(), most_steps_to_test, floats);
        // For sm_120, a selection by `a || b` becomes two selections of the same constant.
        const Step* const inner = made_by(step.parts.operands[2], "selp");
        if (inner != nullptr && inner->parts.operands[1] == step.parts.operands[1])
            add_tested_floats(inner->parts.operands.back(), most_steps_to_test, floats);
    } else if (instruction + 1 < function.end) {
        const Step& next = step_at(instruction + 1);
        if (next.branch_target && next.block == step.block)
            add_tested_floats(next.parts.predicate(), most_steps_to_test, floats);
    }
    std::erase_if(floats, [&](const FloatValue& each) { return each.text == step.parts.operands[0]; });
    return floats;
}

// Two calls of maths functions, as in `asinhf(x) * asinhf(-x)`, may share a value that the first has computed ahead.
bool ValueFlow::is_shared_by_calls(const Step& maker, const Step& user) const {
    if (maker.results.size() != 1 || !has_polynomial(maker.source)) return false;
    return std::ranges::any_of(registers.at(maker.results[0]).uses, [&](std::size_t use) {
        return use < index_of(user) && steps[use].source == maker.source;
    });
}

// In `x != 0 && y / x > 1`, a compiler may divide and compare before it looks at x.
void ValueFlow::find_results_computed_ahead() {
    for (std::size_t index = steps.size(); index-- > 0;) {
        Step& step = steps[index];
        if (step.results.size() != 1 || !step.parts.guard.empty() || !only_computes(step.parts)) continue;
        const Register& result = registers.at(step.results[0]);
        const auto may_drop = [&](std::size_t use) {
            const Step& user = steps[use];
            const bool selects = is_one_of(user.parts.opcode, {"and.pred", "or.pred"}) ||
                                 (user.parts.name() == "selp" && user.parts.operands.back() != step.results[0]);
            return use > index && (user.block == step.block || is_shared_by_calls(step, user)) &&
                   user.parts.guard.empty() && (selects || user.is_computed_ahead);
        };
        step.is_computed_ahead =
            result.definitions.size() == 1 && !result.uses.empty() && std::ranges::all_of(result.uses, may_drop);
    }
}

bool ValueFlow::comes_round_loop(const Register& value, std::size_t use) const {
    return std::ranges::any_of(loops, [&](const auto& loop) {
        const auto first_inside = std::ranges::lower_bound(value.definitions, loop.first);
        return loop.first <= use && first_inside != value.definitions.end() && use <= *first_inside &&
               *first_inside <= loop.second;
    });
}

// A compiler only computes ahead within one block, and the blocks of a maths function all have the line of its call.
Fate ValueFlow::fate_in(std::size_t use, std::size_t definition) const {
    const Step& user = steps[use];
    const Step& maker = steps[definition];
    if (user.inspector == Inspector::library) return Fate::inspected;
    if (user.inspector == Inspector::user) {
        const bool is_certain = !user.is_computed_ahead && (user.block == maker.block || !maker.operation);
        return is_certain ? Fate::kept : Fate::may_be_dropped;
    }
    if (!user.operation || user.results.size() != 1) return Fate::kept;
    const Fate onwards =
        std::max(fate_of(user.results[0]), limits(user.parts) ? Fate::may_be_dropped : Fate::inspected);
    if (may_drop_operand(user)) return std::min(onwards, Fate::may_be_dropped);
    const bool is_near = user.block == maker.block || user.source == maker.source || is_shared_by_calls(maker, user);
    return is_near || onwards == Fate::inspected ? onwards : Fate::kept;
}

// Triton starts each of a loop's sums as a copy of the first.
bool ValueFlow::sets_constant(std::size_t step) const {
    const auto is_made_of_literals = [this](std::optional<std::size_t> maker) {
        if (!maker) return false;
        const std::optional<FloatOperation>& operation = steps[*maker].operation;
        return operation && std::ranges::all_of(operation->operands, [](const FloatValue& each) {
                   return each.is_literal() && !each.is_nan_literal();
               });
    };
    const Step& own = steps[step];
    return is_made_of_literals(step) || (own.parts.name() == "mov" && own.operands.size() == 1 &&
                                         is_made_of_literals(maker_of(own.operands[0], step)));
}

bool ValueFlow::may_be_overwritten(const Register& value) const {
    for (std::size_t index = 0; index < value.definitions.size(); ++index) {
        const std::size_t definition = value.definitions[index];
        const std::optional<FloatOperation>& operation = steps[definition].operation;
        if (!operation) continue;
        if (operation->has_nan_literal()) return true;
        if (index + 1 == value.definitions.size() || sets_constant(definition)) continue;
        const auto keeps_it = [&](std::size_t use) {
            return definition < use && use <= value.definitions[index + 1] && fate_in(use, definition) == Fate::kept;
        };
        if (std::ranges::none_of(value.uses, keeps_it)) return true;
    }
    return false;
}

// Fates only rise, so registers that feed each other are not kept for that alone. A value that goes round a loop is.
void ValueFlow::find_fates() {
    for (const Step& step : steps) {
        if (step.results.size() == 1) registers[step.results[0]].fate = Fate::inspected;
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (std::size_t index = steps.size(); index-- > 0;) {
            if (steps[index].results.size() != 1) continue;
            Register& value = registers[steps[index].results[0]];
            Fate fate = Fate::inspected;
            for (const std::size_t use : value.uses) {
                const bool is_carried = steps[use].inspector == Inspector::nobody && comes_round_loop(value, use);
                fate = std::max(fate, is_carried ? Fate::kept : fate_in(use, value.definitions.back()));
            }
            if (fate == Fate::kept && may_be_overwritten(value)) fate = Fate::may_be_dropped;
            has_changed = has_changed || fate > value.fate;
            value.fate = std::max(value.fate, fate);
        }
    }
}

bool ValueFlow::is_undecided(const Step& step, std::string_view result) const {
    const Fate fate = fate_of(result);
    return step.operation && step.results.size() == 1 && format_of(result) &&
           (fate == Fate::may_be_dropped || (fate == Fate::kept && may_drop_operand(step)));
}

void ValueFlow::find_origins() {
    const auto has_origin = [this](std::string_view name) { return with_made_origins_.contains(name); };
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (const Step& step : steps) {
            if (step.operation && !step.results.empty() && is_undecided(step, step.results[0]) &&
                (std::ranges::any_of(step.operands, has_origin) || step.operation->may_make_bad_number()))
                has_changed = with_made_origins_.insert(step.results[0]).second || has_changed;
        }
    }
}

std::vector<std::size_t> ValueFlow::readers_of(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    if (step.results.size() != 1 || !step.parts.guard.empty()) return {};
    const Register& value = registers.at(step.results[0]);
    if (value.definitions.size() != 1) return {};
    std::vector<std::size_t> readers = value.uses;
    for (std::size_t& each : readers) each += function.first;
    return readers;
}

std::size_t ValueFlow::user_of_copy(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    if (module.is_debug || step.parts.name() != "mov" || step.operands.empty() || step.computes()) return instruction;
    const std::vector<std::size_t> readers = readers_of(instruction);
    const bool is_used_here = !readers.empty() && readers[0] > instruction && block_of(readers[0]) == step.block;
    return is_used_here ? user_of_copy(readers[0]) : instruction;
}

// All that use the term must be sums in its own block, perhaps after a change of sign. A sum that takes it twice needs
// the product by itself, and the assembler then fuses it nowhere.
bool ValueFlow::add_sums_fused_with(std::size_t term, std::set<std::size_t>& sums) const {
    const std::vector<std::size_t> readers = readers_of(function.first + term);
    return !readers.empty() && std::ranges::all_of(readers, [&](std::size_t reader) {
        const std::size_t use = reader - function.first;
        const Step& user = steps[use];
        if (use <= term || user.block != steps[term].block) return false;
        if (user.operation && is_one_of(user.parts.name(), {"neg", "mov"})) return add_sums_fused_with(use, sums);
        return is_fusable_sum(user.parts.opcode) && sums.insert(use).second;
    });
}

void ValueFlow::find_fusions() {
    std::size_t open_until = 0;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        Step& step = steps[index];
        const bool passes_term = is_one_of(step.parts.name(), {"neg", "mov"}) && step.operands.size() == 1 &&
                                 std::ranges::any_of(registers[step.operands[0]].definitions,
                                                     [this](std::size_t term) { return steps[term].last_fused_sum; });
        std::set<std::size_t> sums;
        if (step.operation && (passes_term || is_fusable_term(step.parts.opcode)) && add_sums_fused_with(index, sums))
            step.last_fused_sum = *sums.rbegin();
        open_until = std::max(open_until, step.last_fused_sum);
        step.is_inside_fusion = index < open_until;
    }
}

// The carry of a long sum would not outlast a call.
bool ValueFlow::is_followed_by_computation(std::size_t instruction, bool may_load) const {
    if (instruction + 1 == function.end) return false;
    const Step& next = step_at(instruction + 1);
    const std::string_view name = next.parts.name();
    const bool only_sets_registers =
        only_computes(next.parts) || name == "mma" || next.parts.opcode.starts_with("wmma.mma") ||
        (may_load && (is_one_of(name, {"ld", "ldmatrix"}) || next.parts.opcode.starts_with("wmma.load")));
    return next.block == step_at(instruction).block && !next.results.empty() && only_sets_registers &&
           !contains(next.parts.opcode, ".cc");
}

bool ValueFlow::uses_float(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    const bool only_moves = step.parts.name() == "mov" && step.inspector == Inspector::nobody;
    return !only_moves && !is_one_of(step.parts.name(), {"mma", "wmma"}) &&
           std::ranges::any_of(step.operands, [this](std::string_view name) { return format_of(name).has_value(); });
}

Fate ValueFlow::fate_of(std::string_view name) const {
    const auto found = registers.find(name);
    return found != registers.end() ? found->second.fate : Fate::kept;
}

bool ValueFlow::keeps_operands(std::size_t index, bool follows_loads) const {
    const Step& step = steps[index];
    const bool hands_on = step.operation && step.results.size() == 1 &&
                          (needs_origin(step.results[0], follows_loads) || fate_of(step.results[0]) == Fate::inspected);
    return !hands_on && step.inspector != Inspector::library && !inspects_ahead(function.first + index) &&
           !unpacks_loaded_nan(function.first + index);
}

bool ValueFlow::hides_undecided_value(std::size_t instruction, bool seeks_nans) const {
    const std::size_t index = instruction - function.first;
    const Step& step = steps[index];
    if (!step.operation || keeps_operands(index, seeks_nans)) return false;
    if (limits(step.parts)) return true;
    // A fast power drops the infinities that it makes itself, so one in its base must be caught before the logarithm.
    return !seeks_nans && (step.parts.name() == "lg2" || (absorbs_infinity(step.parts) && !may_drop_operand(step)));
}

std::vector<std::string_view> ValueFlow::origins_kept_by(std::size_t instruction, bool follows_loads) const {
    const std::size_t index = instruction - function.first;
    const Step& step = steps[index];
    std::vector<std::string_view> kept;
    if (!keeps_operands(index, follows_loads)) return kept;
    for (const std::string_view operand : step.operands) {
        if (!needs_origin(operand, follows_loads) || std::ranges::count(kept, operand) > 0) continue;
        const Register& value = registers.at(operand);
        const auto has_kept_it = [&](std::size_t use) {
            const Step& user = steps[use];
            return use < index && user.block == step.block && user.parts.guard.empty() && user.masks.empty() &&
                   user.parts.name() != "selp" &&
                   std::ranges::lower_bound(value.definitions, use) ==
                       std::ranges::lower_bound(value.definitions, index) &&
                   keeps_operands(use, follows_loads);
        };
        if (std::ranges::none_of(value.uses, has_kept_it)) kept.push_back(operand);
    }
    return kept;
}

}  // namespace gpudap::backend::probes
