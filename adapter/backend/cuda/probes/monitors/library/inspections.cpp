#include "backend/cuda/probes/monitors/library/inspections.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "backend/cuda/probes/monitors/library/shapes.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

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

// `powf` and `tgamma` carry an exponent in two floats, of which the second is what rounding has taken from the first.
bool has_error_term(const FunctionSteps& code, std::size_t maker) {
    const Step& step = code.steps[maker];
    const std::vector<std::string_view>& own = step.parts.operands;
    return std::ranges::any_of(code.final_uses_of(maker), [&](std::size_t use) {
        const InstructionParts& user = code.steps[use].parts;
        if (code.steps[use].source != step.source) return false;
        const bool subtracts =
            user.name() == "sub" || (user.name() == "add" && code.made_by(user.operands[2], "neg") != nullptr);
        if (step.parts.name() == "add") return subtracts && user.operands[1] == own[1];
        return step.parts.name() == "mul" && user.name() == "fma" && user.operands[1] == own[1] &&
               user.operands[2] == own[2];
    });
}

/// This lists what the bits of the maker's last result are compared with, as they are or after a mask.
std::vector<std::string_view> limits_of_bits(const FunctionSteps& code, std::size_t maker, int steps_left) {
    std::vector<std::string_view> limits;
    for (const std::size_t use : code.registers.at(code.steps[maker].results.back()).uses) {
        if (use <= maker) continue;
        const Step& user = code.steps[use];
        if (user.parts.name() == "setp") limits.push_back(user.parts.operands[2]);
        if (steps_left > 1 && is_one_of(user.parts.name(), {"mov", "and", "abs"}) && user.results.size() == 1)
            std::ranges::copy(limits_of_bits(code, use, steps_left - 1), std::back_inserter(limits));
    }
    return limits;
}

// Before CUDA 13, a function of doubles gives its result a sign in this way.
bool changes_sign(const FunctionSteps& code, const Step& step) {
    const auto is_sign = [&](std::string_view name) {
        const Step* const mask = code.made_by(name, "and");
        return mask != nullptr && mask->parts.operands.back() == sign_bit;
    };
    return is_one_of(step.parts.name(), {"or", "xor"}) &&
           (step.parts.operands.back() == sign_bit || std::ranges::any_of(step.operands, is_sign));
}

// The `powf` of Triton's older library rounds its exponent, limits it, shifts it into place and tests the power.
bool is_step_of_older_power(const FunctionSteps& code, const Step& inspection) {
    const std::vector<std::string_view>& operands = inspection.parts.operands;
    if (inspection.parts.name() == "shl") {
        const Step* const rounding = code.made_by(operands[1], "add");
        return rounding != nullptr && rounding->parts.operands[2] == "0f4B40007F";
    }
    if (inspection.parts.name() != "setp" || inspection.operands.empty()) return false;
    if (operands[2] == "0f42FC0000") {
        const Step* const size = code.made_by(operands[1], "abs");
        return size != nullptr && code.made_by(size->parts.operands[1], "cvt") != nullptr;
    }
    const auto corrects_it = [&](std::size_t use) {
        const InstructionParts& user = code.steps[use].parts;
        return user.name() == "fma" && user.operands[1] == operands[1] && user.operands[3] == operands[1];
    };
    return operands[2] == "0f7F800000" &&
           std::ranges::any_of(code.registers.at(inspection.operands[0]).uses, corrects_it);
}

// A function of doubles compares the upper half of its argument. Its own values it splits to change their exponents,
// or else to look for an infinite one, as `pow` and `rhypot` do.
bool splits_double_of_library(const FunctionSteps& code, std::size_t index) {
    const Step& split = code.steps[index];
    const auto stays_in_thread = [&](std::string_view half) {
        return std::ranges::all_of(code.registers.at(half).uses,
                                   [&](std::size_t each) { return only_computes(code.steps[each].parts); });
    };
    if (!std::ranges::all_of(split.results, stays_in_thread)) return false;
    if (split.results.empty() || split.results.back() != words_of(split.parts.operands[0]).back()) return true;
    const auto sets_sign = [&](std::size_t use) { return changes_sign(code, code.steps[use]); };
    if (std::ranges::any_of(code.registers.at(split.results.back()).uses, sets_sign)) return false;
    const std::vector<std::string_view> limits = limits_of_bits(code, index, most_steps_to_limit);
    const auto is_half = [&](std::string_view limit) {
        const Step* const move = code.made_by(limit, "mov");
        return move != nullptr && splits_double(move->parts);
    };
    return std::ranges::any_of(limits, is_half) || std::ranges::count(limits, "2146435072") == std::ssize(limits);
}

// A maths function has the line of its call, and so have its argument and any other call on that line. Whatever is not
// known to be a function's own therefore counts as the user's: each function can be tried alone, but not each formula.
bool is_inspected_by_library(const FunctionSteps& code, std::size_t use) {
    const Step& user = code.steps[use];
    if (splits_double(user.parts) && splits_double_of_library(code, use)) return true;
    const auto is_exponent = [&](std::string_view operand) {
        const std::optional<std::size_t> maker = code.maker_of(operand, use);
        return maker && code.steps[*maker].source == user.source && has_error_term(code, *maker);
    };
    // `jn` rescales its recurrence at 1e15, and compares a size with that only after it has made a float of it.
    const bool rescales = user.parts.name() == "setp" && user.parts.operands[2] == "0d430C6BF526340000" &&
                          code.made_by(user.parts.operands[1], "cvt") != nullptr;
    return turns_exponent_over(user.parts) ||
           (code.has_polynomial(user.source) &&
            (rescales || is_step_of_older_power(code, user) || std::ranges::any_of(user.operands, is_exponent)));
}

}  // namespace

void find_inspections(FunctionSteps& code) {
    for (std::size_t index = 0; index < code.steps.size(); ++index) {
        Step& step = code.steps[index];
        if (!step.operation && (inspects(step.parts) || turns_exponent_over(step.parts)))
            step.inspector = is_inspected_by_library(code, index) ? Inspector::library : Inspector::user;
    }
}

}  // namespace gpudap::backend::probes
