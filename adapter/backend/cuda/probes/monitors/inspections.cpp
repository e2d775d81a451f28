// This is the part of `ValueFlow` that tells who inspects a float. The user's NaN counts even if it is only compared,
// but an inlined maths function inspects some of its own, and still returns a number.
#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr int fewest_terms_of_polynomial = 3;
constexpr int most_steps_to_test = 2;
constexpr int most_steps_to_limit = 4;
constexpr std::string_view sign_bit = "-2147483648";

bool splits_double(const InstructionParts& parts) {
    return parts.opcode == "mov.b64" && parts.operands[0].starts_with('{');
}

bool inspects(const InstructionParts& parts) {
    if (parts.name() == "cvt") return contains(parts.opcode, ".f") && !contains(parts.opcode, "x2");
    return splits_double(parts) ||
           is_one_of(parts.name(), {"setp", "set", "testp", "add", "sub", "and", "shl", "shr", "bfe"});
}

}  // namespace

bool ValueFlow::only_computes(const InstructionParts& parts) {
    return std::ranges::none_of(parts.operands, [](std::string_view each) { return each.starts_with('['); }) &&
           !is_one_of(parts.name(),
                      {"shfl", "vote", "match", "redux", "bar", "barrier", "call", "mma", "wmma", "wgmma"});
}

bool ValueFlow::turns_exponent_over(const InstructionParts& parts) {
    return parts.name() == "xor" && is_one_of(parts.operands.back(), {"2139095040", "2146435072"});
}

const ValueFlow::Step* ValueFlow::made_by(std::string_view name, std::string_view instruction) const {
    const auto found = registers_.find(name);
    if (found == registers_.end() || found->second.definitions.empty()) return nullptr;
    const Register& value = found->second;
    // A register that is read first may come round a loop, where a walk back from it would never end.
    if (!value.uses.empty() && value.uses.front() <= value.definitions.front()) return nullptr;
    const Step& first = steps_[value.definitions.front()];
    return first.parts.name() == instruction ? &first : nullptr;
}

std::string_view ValueFlow::constant_in(const FloatValue& value) const {
    if (value.is_literal()) return value.text;
    const Step* const move = made_by(value.text, "mov");
    return move != nullptr && move->operands.empty() ? move->parts.operands[1] : "";
}

// The constants are log2(e) and log2(10). The functions of bfloat16 may hide theirs, but they alone go on to take the
// power in the register that holds the exponent.
bool ValueFlow::scales_exponent(std::size_t instruction) const {
    const auto is_scale = [this](const FloatValue& value) {
        return value.format.bits() == 32 && has_size(constant_in(value), {"0f3FB8AA3B", "0f3FB8AA3C", "0f40549A78"});
    };
    const Step& step = step_at(instruction);
    if (step.operation && std::ranges::any_of(step.operation->operands, is_scale)) return true;
    if (step.parts.name() != "mul" || instruction + 2 >= function_.end) return false;
    const InstructionParts& next = parts_at(instruction + 1);
    const InstructionParts& power = parts_at(instruction + 2);
    const bool is_moved = next.name() == "mov" && next.operands[1] == step.parts.operands[0];
    return power.name() == "ex2" && power.operands[0] == power.operands[1] &&
           power.operands[1] == (is_moved ? next : step.parts).operands[0];
}

/// A change of sign or of width has no code of its own, and so has no line of its own either.
std::optional<std::size_t> ValueFlow::maker_of(std::string_view name, std::size_t use) const {
    const std::vector<std::size_t>& definitions = registers_.at(name).definitions;
    const auto later = std::ranges::lower_bound(definitions, use);
    if (later == definitions.begin()) return std::nullopt;
    const Step& step = steps_[later[-1]];
    return step.passes_one_number() ? maker_of(step.operands[0], later[-1]) : later[-1];
}

/// This lists the steps that take the maker's result, as it is or after a change of sign or of width.
std::set<std::size_t> ValueFlow::final_uses_of(std::size_t maker) const {
    std::set<std::size_t> found;
    std::set<std::size_t> seen;
    for (std::vector<std::size_t> open{maker}; !open.empty();) {
        const std::size_t step = open.back();
        open.pop_back();
        for (const std::string_view result : steps_[step].results) {
            for (const std::size_t use : registers_.at(result).uses) {
                if (use <= step || !seen.insert(use).second) continue;
                if (steps_[use].passes_one_number()) {
                    open.push_back(use);
                } else {
                    found.insert(use);
                }
            }
        }
    }
    return found;
}

void ValueFlow::find_polynomials() {
    const auto is_constant = [this](const FloatValue& value) { return !constant_in(value).empty(); };
    std::map<std::pair<int, int>, int> terms;
    for (const Step& step : steps_) {
        if (step.operation && step.parts.name() == "fma" &&
            std::ranges::any_of(step.operation->operands, is_constant) &&
            ++terms[{step.source.file, step.source.line}] == fewest_terms_of_polynomial)
            lines_with_polynomials_.push_back(step.source);
    }
}

bool ValueFlow::has_polynomial(PtxSourceLine line) const {
    return std::ranges::count(lines_with_polynomials_, line) > 0;
}

// `powf` and `tgamma` carry an exponent in two floats, of which the second is what rounding has taken from the first.
bool ValueFlow::has_error_term(std::size_t maker) const {
    const Step& step = steps_[maker];
    const std::vector<std::string_view>& own = step.parts.operands;
    return std::ranges::any_of(final_uses_of(maker), [&](std::size_t use) {
        const InstructionParts& user = steps_[use].parts;
        if (steps_[use].source != step.source) return false;
        const bool subtracts =
            user.name() == "sub" || (user.name() == "add" && made_by(user.operands[2], "neg") != nullptr);
        if (step.parts.name() == "add") return subtracts && user.operands[1] == own[1];
        return step.parts.name() == "mul" && user.name() == "fma" && user.operands[1] == own[1] &&
               user.operands[2] == own[2];
    });
}

/// This lists what the bits of the maker's last result are compared with, as they are or after a mask.
std::vector<std::string_view> ValueFlow::limits_of_bits(std::size_t maker, int steps_left) const {
    std::vector<std::string_view> limits;
    for (const std::size_t use : registers_.at(steps_[maker].results.back()).uses) {
        if (use <= maker) continue;
        const Step& user = steps_[use];
        if (user.parts.name() == "setp") limits.push_back(user.parts.operands[2]);
        if (steps_left > 1 && is_one_of(user.parts.name(), {"mov", "and", "abs"}) && user.results.size() == 1)
            std::ranges::copy(limits_of_bits(use, steps_left - 1), std::back_inserter(limits));
    }
    return limits;
}

// Before CUDA 13, a function of doubles gives its result a sign in this way.
bool ValueFlow::changes_sign(const Step& step) const {
    const auto is_sign = [this](std::string_view name) {
        const Step* const mask = made_by(name, "and");
        return mask != nullptr && mask->parts.operands.back() == sign_bit;
    };
    return is_one_of(step.parts.name(), {"or", "xor"}) &&
           (step.parts.operands.back() == sign_bit || std::ranges::any_of(step.operands, is_sign));
}

// The `powf` of Triton's older library rounds its exponent, limits it, shifts it into place and tests the power.
bool ValueFlow::is_step_of_older_power(const Step& inspection) const {
    const std::vector<std::string_view>& operands = inspection.parts.operands;
    if (inspection.parts.name() == "shl") {
        const Step* const rounding = made_by(operands[1], "add");
        return rounding != nullptr && rounding->parts.operands[2] == "0f4B40007F";
    }
    if (inspection.parts.name() != "setp" || inspection.operands.empty()) return false;
    if (operands[2] == "0f42FC0000") {
        const Step* const size = made_by(operands[1], "abs");
        return size != nullptr && made_by(size->parts.operands[1], "cvt") != nullptr;
    }
    const auto corrects_it = [&](std::size_t use) {
        const InstructionParts& user = steps_[use].parts;
        return user.name() == "fma" && user.operands[1] == operands[1] && user.operands[3] == operands[1];
    };
    return operands[2] == "0f7F800000" && std::ranges::any_of(registers_.at(inspection.operands[0]).uses, corrects_it);
}

// A function of doubles compares the upper half of its argument. Its own values it splits to change their exponents,
// or else to look for an infinite one, as `pow` and `rhypot` do.
bool ValueFlow::splits_double_of_library(std::size_t index) const {
    const Step& split = steps_[index];
    const auto stays_in_thread = [this](std::string_view half) {
        return std::ranges::all_of(registers_.at(half).uses,
                                   [this](std::size_t each) { return only_computes(steps_[each].parts); });
    };
    if (!std::ranges::all_of(split.results, stays_in_thread)) return false;
    if (split.results.empty() || split.results.back() != words_of(split.parts.operands[0]).back()) return true;
    const auto sets_sign = [this](std::size_t use) { return changes_sign(steps_[use]); };
    if (std::ranges::any_of(registers_.at(split.results.back()).uses, sets_sign)) return false;
    const std::vector<std::string_view> limits = limits_of_bits(index, most_steps_to_limit);
    const auto is_half = [this](std::string_view limit) {
        const Step* const move = made_by(limit, "mov");
        return move != nullptr && splits_double(move->parts);
    };
    return std::ranges::any_of(limits, is_half) || std::ranges::count(limits, "2146435072") == std::ssize(limits);
}

// A maths function has the line of its call, and so have its argument and any other call on that line. Whatever is not
// known to be a function's own therefore counts as the user's: each function can be tried alone, but not each formula.
bool ValueFlow::is_inspected_by_library(std::size_t use) const {
    const Step& user = steps_[use];
    if (splits_double(user.parts) && splits_double_of_library(use)) return true;
    const auto is_exponent = [&](std::string_view operand) {
        const std::optional<std::size_t> maker = maker_of(operand, use);
        return maker && steps_[*maker].source == user.source && has_error_term(*maker);
    };
    // `jn` rescales its recurrence at 1e15, and compares a size with that only after it has made a float of it.
    const bool rescales = user.parts.name() == "setp" && user.parts.operands[2] == "0d430C6BF526340000" &&
                          made_by(user.parts.operands[1], "cvt") != nullptr;
    return turns_exponent_over(user.parts) ||
           (has_polynomial(user.source) &&
            (rescales || is_step_of_older_power(user) || std::ranges::any_of(user.operands, is_exponent)));
}

void ValueFlow::find_inspections() {
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        Step& step = steps_[index];
        if (!step.operation && (inspects(step.parts) || turns_exponent_over(step.parts)))
            step.inspector = is_inspected_by_library(index) ? Inspector::library : Inspector::user;
    }
}

void ValueFlow::add_tested_floats(std::string_view predicate, int steps_left, std::vector<FloatValue>& floats) const {
    for (const std::string_view logic : {"and", "or", "not"}) {
        const Step* const step = steps_left > 0 ? made_by(predicate, logic) : nullptr;
        if (step == nullptr) continue;
        for (const std::string_view part : step->operands) add_tested_floats(part, steps_left - 1, floats);
    }
    const Step* const test = made_by(predicate, "setp");
    if (test == nullptr) return;
    for (const std::string_view operand : test->operands) {
        const std::string_view number = float_behind(operand);
        if (const std::optional<FloatFormat> format = format_of(number))
            floats.push_back({std::string(number), *format});
    }
}

std::vector<FloatValue> ValueFlow::floats_tested_for(std::size_t instruction) const {
    const Step& step = step_at(instruction);
    std::vector<FloatValue> floats;
    if (step.parts.name() == "selp") {
        add_tested_floats(step.parts.operands.back(), most_steps_to_test, floats);
    } else if (instruction + 1 < function_.end) {
        const Step& next = step_at(instruction + 1);
        if (next.branch_target && next.block == step.block)
            add_tested_floats(next.parts.predicate(), most_steps_to_test, floats);
    }
    std::erase_if(floats, [&](const FloatValue& each) { return each.text == step.parts.operands[0]; });
    return floats;
}

// In `x != 0 && y / x > 1`, a compiler may divide and compare before it looks at x.
void ValueFlow::find_results_computed_ahead() {
    for (std::size_t index = steps_.size(); index-- > 0;) {
        Step& step = steps_[index];
        if (step.results.size() != 1 || !step.parts.guard.empty() || !only_computes(step.parts)) continue;
        const Register& result = registers_.at(step.results[0]);
        const auto may_drop = [&](std::size_t use) {
            const Step& user = steps_[use];
            const bool selects = is_one_of(user.parts.opcode, {"and.pred", "or.pred"}) ||
                                 (user.parts.name() == "selp" && user.parts.operands.back() != step.results[0]);
            return use > index && user.block == step.block && user.parts.guard.empty() &&
                   (selects || user.is_computed_ahead);
        };
        step.is_computed_ahead =
            result.definitions.size() == 1 && !result.uses.empty() && std::ranges::all_of(result.uses, may_drop);
    }
}

}  // namespace gpudap::backend::probes
