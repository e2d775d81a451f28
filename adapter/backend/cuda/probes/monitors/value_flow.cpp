#include "backend/cuda/probes/monitors/value_flow.hpp"

#include <algorithm>
#include <utility>

#include "backend/cuda/probes/code/optimised_ptx.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

using Fate = ValueFlow::Fate;

bool moves_plain_bits(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"mov", "selp"}) && !contains(parts.opcode, ".f");
}

bool limits(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"min", "max"}) || clamps(parts);
}

}  // namespace

ValueFlow::ValueFlow(const PtxModule& module, const PtxFunction& function) : module_(module), function_(function) {
    read_steps();
    find_blocks();
    find_formats();
    if (module.is_debug) {
        follow_copied_loads();
        return;
    }
    find_fusions();
    find_polynomials();
    find_inspections();
    find_library_trials();
    find_library_infinities();
    find_results_computed_ahead();
    find_fates();
    find_origins();
    find_ignored_loads();
    follow_ignored_loads();
    find_masks();
}

void ValueFlow::read_steps() {
    for (std::size_t index = function_.first; index < function_.end; ++index) {
        const PtxInstruction& instruction = module_.instructions[index];
        Step& step = steps_.emplace_back(
            Step{split_instruction(instruction.text), float_operation_at(module_, index), instruction.source});
        for (const std::string_view& operand : step.parts.operands) {
            const bool is_result = &operand == step.parts.operands.data() && step.parts.has_result();
            for (const std::string_view word : words_of(operand)) {
                // A register of a block of inline assembly shares its name with others, and so is not followed.
                if (function_.bits_of_register(word) == 0) continue;
                (is_result ? step.results : step.operands).push_back(word);
                (is_result ? registers_[word].definitions : registers_[word].uses).push_back(steps_.size() - 1);
            }
        }
        if (step.parts.name() != "wgmma") continue;
        // This instruction adds to its results.
        for (const std::string_view result : step.results) registers_[result].uses.push_back(steps_.size() - 1);
    }
}

void ValueFlow::find_blocks() {
    std::map<std::string_view, std::vector<std::size_t>> branches;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (steps_[index].parts.name() == "bra") branches[steps_[index].parts.operands.back()].push_back(index);
    }
    const bool has_jump_table =
        std::ranges::any_of(steps_, [](const Step& each) { return each.parts.name() == "brx"; });
    std::set<std::size_t> starts;
    const auto first_label = std::ranges::lower_bound(module_.labels, function_.first, {}, &PtxLabel::instruction);
    for (auto label = first_label; label != module_.labels.end() && label->instruction < function_.end; ++label) {
        const auto own = branches.find(label->name);
        const std::size_t start = label->instruction - function_.first;
        if (has_jump_table) starts.insert(start);
        if (own == branches.end()) continue;
        starts.insert(start);
        if (start <= own->second.back()) loops_.emplace_back(start, own->second.back());
        // Blocks of inline assembly may use one name again. Their branches count as going straight on.
        for (const std::size_t branch : own->second) {
            std::optional<std::size_t>& target = steps_[branch].branch_target;
            target = target ? branch + 1 : start;
        }
    }
    for (std::size_t index = 1; index < steps_.size(); ++index) {
        const bool is_start = starts.contains(index) || is_one_of(steps_[index - 1].parts.name(), {"bra", "brx"});
        steps_[index].block = steps_[index - 1].block + (is_start ? 1 : 0);
    }
}

std::vector<std::size_t> ValueFlow::steps_after(std::size_t index) const {
    const Step& step = steps_[index];
    const std::optional<std::size_t> target =
        is_one_of(step.parts.name(), {"ret", "exit"}) ? steps_.size() : step.branch_target;
    if (!target) return {index + 1};
    if (step.parts.guard.empty()) return {*target};
    return {*target, index + 1};
}

void ValueFlow::note_format(std::string_view name, std::optional<FloatFormat> format) {
    const auto found = registers_.find(name);
    if (found != registers_.end() && format && function_.bits_of_register(name) == format->bits())
        found->second.format = format;
}

void ValueFlow::follow_move(const Step& step) {
    if (!moves_plain_bits(step.parts) || step.results.empty() || step.operands.empty()) return;
    std::optional<FloatFormat> format = format_of(step.results.back());
    if (format && step.results.size() == 2) format->is_pair = true;
    if (format && step.parts.operands[1].starts_with("{0,")) format = {FloatFormat::Scalar::bfloat};
    const bool joins_double = format && format->scalar == FloatFormat::Scalar::wide && !step.operation;
    if (joins_double && step.operands.size() == 2 && made_by(step.operands[1], "ld") != nullptr)
        note_format(step.operands[1], FloatFormat{.scalar = FloatFormat::Scalar::wide, .is_upper_half = true});
    for (const std::string_view operand : step.operands) {
        if (!format_of(operand)) note_format(operand, format);
        if (step.operation && !format) note_format(step.results[0], format_of(operand));
    }
}

// A float may be loaded only to be compared, or to be made an integer.
void ValueFlow::note_compared_format(const Step& step) {
    if (step.operation || !is_one_of(step.parts.name(), {"setp", "set", "testp", "cvt"})) return;
    const std::optional<FloatFormat> format = FloatFormat::named(parts_of_opcode(step.parts.opcode).back());
    for (const std::string_view operand : step.operands) note_format(operand, format);
}

// A load does not say whether its bits are a half, and in newer code not even whether they are a float.
void ValueFlow::find_formats() {
    for (const Step& step : steps_) {
        note_compared_format(step);
        if (!step.operation || moves_plain_bits(step.parts)) continue;
        const FloatOperation& operation = *step.operation;
        for (const FloatValue& value : operation.operands) note_format(value.text, value.format);
        for (const FloatValue& value : operation.results) note_format(value.text, value.format);
    }
    for (std::size_t index = steps_.size(); index-- > 0;) follow_move(steps_[index]);
    for (const Step& step : steps_) follow_move(step);
}

// A fast power is 2 to the power of a logarithm's multiple, which turns the -inf of log(0) into 0.
bool ValueFlow::may_drop_operand(const Step& step) const {
    if (step.operation && step.operation->kind == FloatOperation::Kind::selects) return true;
    if (step.parts.name() != "ex2" || step.operands.empty()) return false;
    const auto is_logarithm = [this](std::string_view name) { return made_by(name, "lg2") != nullptr; };
    const Step* const negation = made_by(step.operands[0], "neg");
    const std::string_view exponent = negation != nullptr ? negation->parts.operands[1] : step.operands[0];
    // A square has the logarithm added to itself.
    const Step* multiple = made_by(exponent, "mul");
    if (multiple == nullptr) multiple = made_by(exponent, "add");
    return is_logarithm(exponent) || (multiple != nullptr && std::ranges::any_of(multiple->operands, is_logarithm));
}

std::optional<std::size_t> ValueFlow::exponent_of_fast_power(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    if (step.parts.name() != "mul" || step.results.size() != 1) return std::nullopt;
    const auto is_power = [this](std::size_t use) { return steps_[use].parts.name() == "ex2"; };
    if (!std::ranges::all_of(final_uses_of(instruction - function_.first), is_power)) return std::nullopt;
    for (const std::size_t logarithm : {0, 1}) {
        if (made_by(step.parts.operands.at(1 + logarithm), "lg2") != nullptr) return 1 - logarithm;
    }
    return std::nullopt;
}

bool ValueFlow::comes_round_loop(const Register& value, std::size_t use) const {
    return std::ranges::any_of(loops_, [&](const auto& loop) {
        const auto first_inside = std::ranges::lower_bound(value.definitions, loop.first);
        return loop.first <= use && first_inside != value.definitions.end() && use <= *first_inside &&
               *first_inside <= loop.second;
    });
}

// A compiler only computes ahead within one block, and the blocks of a maths function all have the line of its call.
Fate ValueFlow::fate_in(std::size_t use, std::size_t definition) const {
    const Step& user = steps_[use];
    const Step& maker = steps_[definition];
    if (user.inspector == Inspector::library) return Fate::inspected;
    if (user.inspector == Inspector::user) {
        const bool is_certain = !user.is_computed_ahead && (user.block == maker.block || !maker.operation);
        return is_certain ? Fate::kept : Fate::may_be_dropped;
    }
    if (!user.operation || user.results.size() != 1) return Fate::kept;
    const Fate onwards =
        std::max(fate_of(user.results[0]), limits(user.parts) ? Fate::may_be_dropped : Fate::inspected);
    if (may_drop_operand(user)) return std::min(onwards, Fate::may_be_dropped);
    const bool is_near = user.block == maker.block || user.source == maker.source;
    return is_near || onwards == Fate::inspected ? onwards : Fate::kept;
}

// Triton starts each of a loop's sums as a copy of the first.
bool ValueFlow::sets_constant(std::size_t step) const {
    const auto is_made_of_literals = [this](std::optional<std::size_t> maker) {
        if (!maker) return false;
        const std::optional<FloatOperation>& operation = steps_[*maker].operation;
        return operation && std::ranges::all_of(operation->operands, [](const FloatValue& each) {
                   return each.is_literal() && !each.is_nan_literal();
               });
    };
    const Step& own = steps_[step];
    return is_made_of_literals(step) || (own.parts.name() == "mov" && own.operands.size() == 1 &&
                                         is_made_of_literals(maker_of(own.operands[0], step)));
}

bool ValueFlow::may_be_overwritten(const Register& value) const {
    for (std::size_t index = 0; index < value.definitions.size(); ++index) {
        const std::size_t definition = value.definitions[index];
        const std::optional<FloatOperation>& operation = steps_[definition].operation;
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
    for (const Step& step : steps_) {
        if (step.results.size() == 1) registers_[step.results[0]].fate = Fate::inspected;
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (std::size_t index = steps_.size(); index-- > 0;) {
            if (steps_[index].results.size() != 1) continue;
            Register& value = registers_[steps_[index].results[0]];
            Fate fate = Fate::inspected;
            for (const std::size_t use : value.uses) {
                const bool is_carried = steps_[use].inspector == Inspector::nobody && comes_round_loop(value, use);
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
        for (const Step& step : steps_) {
            if (step.operation && !step.results.empty() && is_undecided(step, step.results[0]) &&
                (std::ranges::any_of(step.operands, has_origin) || step.operation->may_make_bad_number()))
                has_changed = with_made_origins_.insert(step.results[0]).second || has_changed;
        }
    }
}

std::vector<std::size_t> ValueFlow::readers_of(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    if (step.results.size() != 1 || !step.parts.guard.empty()) return {};
    const Register& value = registers_.at(step.results[0]);
    if (value.definitions.size() != 1) return {};
    std::vector<std::size_t> readers = value.uses;
    for (std::size_t& each : readers) each += function_.first;
    return readers;
}

/// The result is 0 unless all that use the term are such sums in its own block, perhaps after a change of sign.
std::size_t ValueFlow::last_sum_fused_with(std::size_t term) const {
    std::size_t last = 0;
    for (const std::size_t reader : readers_of(function_.first + term)) {
        const std::size_t use = reader - function_.first;
        const Step& user = steps_[use];
        if (use <= term || user.block != steps_[term].block) return 0;
        const bool passes = user.operation && is_one_of(user.parts.name(), {"neg", "mov"});
        const std::size_t sum = passes ? last_sum_fused_with(use) : use;
        if (sum == 0 || (!passes && !is_fusable_sum(user.parts.opcode))) return 0;
        last = std::max(last, sum);
    }
    return last;
}

void ValueFlow::find_fusions() {
    std::size_t open_until = 0;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        Step& step = steps_[index];
        const bool passes_term = is_one_of(step.parts.name(), {"neg", "mov"}) && step.operands.size() == 1 &&
                                 std::ranges::any_of(registers_[step.operands[0]].definitions,
                                                     [this](std::size_t term) { return steps_[term].last_fused_sum; });
        if (step.operation && (passes_term || is_fusable_term(step.parts.opcode)))
            step.last_fused_sum = last_sum_fused_with(index);
        open_until = std::max(open_until, step.last_fused_sum);
        step.is_inside_fusion = index < open_until;
    }
}

// The carry of a long sum would not outlast a call.
bool ValueFlow::is_followed_by_computation(std::size_t instruction, bool may_load) const {
    if (instruction + 1 == function_.end) return false;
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
    const auto found = registers_.find(name);
    return found != registers_.end() ? found->second.fate : Fate::kept;
}

std::optional<FloatFormat> ValueFlow::format_of(std::string_view name) const {
    const auto found = registers_.find(name);
    return found != registers_.end() ? found->second.format : std::nullopt;
}

bool ValueFlow::keeps_operands(std::size_t index, bool follows_loads) const {
    const Step& step = steps_[index];
    const bool hands_on = step.operation && step.results.size() == 1 &&
                          (needs_origin(step.results[0], follows_loads) || fate_of(step.results[0]) == Fate::inspected);
    return !hands_on && step.inspector != Inspector::library && !inspects_ahead(function_.first + index) &&
           !unpacks_loaded_nan(function_.first + index);
}

bool ValueFlow::hides_undecided_value(std::size_t instruction, bool seeks_nans) const {
    const std::size_t index = instruction - function_.first;
    const Step& step = steps_[index];
    if (!step.operation || keeps_operands(index, seeks_nans)) return false;
    if (limits(step.parts)) return true;
    // A fast power drops the infinities that it makes itself, so one in its base must be caught before the logarithm.
    return !seeks_nans && (step.parts.name() == "lg2" || (absorbs_infinity(step.parts) && !may_drop_operand(step)));
}

std::vector<std::string_view> ValueFlow::origins_kept_by(std::size_t instruction, bool follows_loads) const {
    const std::size_t index = instruction - function_.first;
    const Step& step = steps_[index];
    std::vector<std::string_view> kept;
    if (!keeps_operands(index, follows_loads)) return kept;
    for (const std::string_view operand : step.operands) {
        if (!needs_origin(operand, follows_loads) || std::ranges::count(kept, operand) > 0) continue;
        const Register& value = registers_.at(operand);
        const auto has_kept_it = [&](std::size_t use) {
            const Step& user = steps_[use];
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
