// Optimised code computes values that it may not need, and a maths function's own code is mixed in with the user's. So
// a monitor must know where each float goes before it calls a NaN the program's.
#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/cuda/probes/monitors/function_steps.hpp"

namespace gpudap::backend::probes {

/// This follows the floats of one function. It knows a register by its name, and an instruction by its index.
class ValueFlow : private FunctionSteps {
public:
    ValueFlow(const PtxModule& own_module, const PtxFunction& own_function);

    const InstructionParts& parts_at(std::size_t instruction) const { return step_at(instruction).parts; }
    const std::optional<FloatOperation>& operation_at(std::size_t instruction) const {
        return step_at(instruction).operation;
    }
    const std::vector<std::string_view>& results_of(std::size_t instruction) const {
        return step_at(instruction).results;
    }

    const std::vector<std::string_view>& operands_of(std::size_t instruction) const {
        return step_at(instruction).operands;
    }

    bool is_used(std::string_view name) const { return !registers.at(name).uses.empty(); }
    Fate fate_of(std::string_view name) const;
    /// The register may hold a bad number that could still be dropped, so another must note where that has come from.
    bool needs_origin(std::string_view name, bool follows_loads) const {
        return with_made_origins_.contains(name) || (follows_loads && may_hold_loaded_nan(name));
    }
    /// This lists the registers with origins whose values the instruction is the first to keep.
    std::vector<std::string_view> origins_kept_by(std::size_t instruction, bool follows_loads) const;
    /// The register's origin may be a load whose value the code could still ignore.
    bool may_hold_loaded_nan(std::string_view name) const { return with_loaded_nans_.contains(name); }
    bool may_ignore_loads() const { return !with_loaded_nans_.empty(); }
    /// Only between these running orders can an origin name the load.
    std::pair<std::size_t, std::size_t> life_of_loaded_nans(std::size_t load) const;
    /// With -G, the register may hold a float's bits as they were loaded, or as a conversion has left them.
    bool may_be_copy_of_load(std::string_view name) const;
    /// Every way on from the instruction uses this result of it.
    bool is_surely_used_after(std::size_t instruction, std::string_view name) const {
        return is_surely_used(name, instruction - function.first);
    }
    /// The instruction splits such a pair, widens such a bfloat16 or joins such a double, by moving its bits.
    bool unpacks_loaded_nan(std::size_t instruction) const {
        const Step& step = step_at(instruction);
        return !step.operation && only_converts(step) && may_hold_loaded_nan(step.operands.back());
    }
    /// The instruction is the user's comparison of a float, or conversion to an integer, and its result may be dropped.
    bool inspects_ahead(std::size_t instruction) const {
        return step_at(instruction).inspector == Inspector::user && is_computed_ahead(instruction);
    }
    /// The instruction may give a good number for a bad one, and does not keep the origins of its operands.
    bool hides_undecided_value(std::size_t instruction, bool seeks_nans) const;
    /// All that is computed from the result passes through a selection, an `&&` or an `||` before it has any effect.
    bool is_computed_ahead(std::size_t instruction) const { return step_at(instruction).is_computed_ahead; }
    /// The instruction gives a constant, and comparisons of these floats decide whether that is used.
    std::vector<FloatValue> floats_tested_for(std::size_t instruction) const;
    /// `expf` multiplies its argument like this. For a mask such as -FLT_MAX that gives -inf, and the power is then 0.
    bool scales_exponent(std::size_t instruction) const;
    /// A fast power multiplies a logarithm by its exponent. The result says which operand that exponent is.
    std::optional<std::size_t> exponent_of_fast_power(std::size_t instruction) const;
    using FunctionSteps::format_of;

    /// Instructions have the same number if no branch starts or ends between them.
    std::size_t block_of(std::size_t instruction) const { return step_at(instruction).block; }
    std::optional<std::size_t> branch_target_of(std::size_t instruction) const {
        const std::optional<std::size_t> step = step_at(instruction).branch_target;
        return step ? std::optional(function.first + *step) : std::nullopt;
    }
    /// These instructions read the instruction's result. There are none unless it always sets that, and it alone.
    std::vector<std::size_t> readers_of(std::size_t instruction) const;
    /// If the instruction only copies a value, this gives the first in its block to use that. Otherwise it is itself.
    std::size_t user_of_copy(std::size_t instruction) const;
    /// The assembler may fuse the instruction into the sums that use it. It would not if anything else read its result,
    /// or if a branch came between them.
    bool may_be_fused(std::size_t instruction) const { return step_at(instruction).last_fused_sum != 0; }
    /// No branch may be added just after such an instruction.
    bool is_inside_fusion(std::size_t instruction) const { return step_at(instruction).is_inside_fusion; }
    /// The next instruction is reached only from this one, and does nothing but compute a register, or else load one.
    bool is_followed_by_computation(std::size_t instruction, bool may_load) const;
    /// The instruction does more with a float than to move it, or to multiply it on a tensor core.
    bool uses_float(std::size_t instruction) const;

    struct Masks {
        std::set<std::string_view> guards;
        /// The function computes some guards only later, by these instructions, whose other inputs are known already.
        std::vector<std::size_t> recipe;
    };
    /// Triton computes in the lanes that are out of range too, and only masks their stores. If all that comes of the
    /// instruction ends in such stores, this gives their guards.
    Masks masks_of(std::size_t instruction) const;
    bool has_masks(std::size_t instruction) const { return !step_at(instruction).masks.empty(); }
    /// The instruction's result reaches memory from this thread wherever one of these guards holds. An empty one always
    /// does.
    Masks outlets_of(std::size_t instruction) const;
    /// Nothing else sets these results of the instruction, so they hold leftovers where its guard is false.
    std::vector<std::string_view> results_left_unset(std::size_t instruction) const;

    /// The kernel masks its loads or stores, a bad number may take a detour, and all threads can meet at its end.
    bool can_hold_alarms() const;
    /// An instruction can follow one with a greater number only by going round a loop. The first has 1.
    std::size_t running_order_of(std::size_t instruction) const { return step_at(instruction).running_order; }
    /// This is the lowest running order of the instruction and of all that can follow it.
    std::size_t earliest_sequel_of(std::size_t instruction) const;
    /// The instruction may give a good result although an operand is a NaN, or else an infinity.
    bool may_hide(std::size_t instruction, bool seeks_nans) const;

private:
    const Step& step_at(std::size_t instruction) const { return steps[instruction - function.first]; }
    void add_tested_floats(std::string_view predicate, int steps_left, std::vector<FloatValue>& floats) const;
    bool is_shared_by_calls(const Step& maker, const Step& user) const;
    void find_results_computed_ahead();
    bool may_drop_operand(const Step& step) const;
    bool comes_round_loop(const Register& value, std::size_t use) const;
    Fate fate_in(std::size_t use, std::size_t definition) const;
    bool sets_constant(std::size_t step) const;
    bool may_be_overwritten(const Register& value) const;
    void find_fates();
    bool is_undecided(const Step& step, std::string_view result) const;
    void find_origins();
    bool keeps_operands(std::size_t index, bool follows_loads) const;
    bool can_hold_loaded_nan(std::string_view name, const Step& step) const;
    bool only_converts(const Step& step) const;
    bool always_takes_operands(std::size_t use, std::size_t definition) const;
    bool is_surely_used(std::string_view name, std::size_t definition) const;
    bool passes_loaded_nan(std::size_t index, std::string_view result) const;
    static bool only_copies(const Step& step);
    bool takes_as_integer(const Step& user, std::string_view name) const;
    bool may_copy_load(const Step& step) const;
    void follow_copied_loads();
    void find_ignored_loads();
    void follow_ignored_loads();
    bool add_sums_fused_with(std::size_t term, std::set<std::size_t>& sums) const;
    void find_fusions();
    std::set<std::string_view> masks_of_uses(std::size_t step) const;
    std::vector<std::size_t> steps_from_last_to_first() const;
    std::set<std::string_view> outlets_of_uses(std::size_t step) const;
    void find_masks();
    bool add_recipe(std::string_view name, std::size_t running_order, std::vector<std::size_t>& recipe,
                    std::size_t depth) const;

    /// These are the loops by running order, sorted by their starts.
    std::set<std::pair<std::size_t, std::size_t>> cycles_;
    std::set<std::string_view> with_made_origins_;
    std::set<std::string_view> with_loaded_nans_;
};

}  // namespace gpudap::backend::probes
