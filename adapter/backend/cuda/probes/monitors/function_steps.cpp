#include "backend/cuda/probes/monitors/function_steps.hpp"

#include <algorithm>

#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr int fewest_terms_of_polynomial = 3;

bool moves_plain_bits(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"mov", "selp"}) && !contains(parts.opcode, ".f");
}

}  // namespace

bool only_computes(const InstructionParts& parts) {
    return std::ranges::none_of(parts.operands, [](std::string_view each) { return each.starts_with('['); }) &&
           !is_one_of(parts.name(),
                      {"shfl", "vote", "match", "redux", "bar", "barrier", "call", "mma", "wmma", "wgmma"});
}

bool clears_sign(const InstructionParts& parts) {
    return parts.name() == "and" && parts.operands.back() == "2147483647";
}

FunctionSteps::FunctionSteps(const PtxModule& own_module, const PtxFunction& own_function)
    : module(own_module), function(own_function) {
    read_steps();
    find_blocks();
    find_formats();
    find_lines_of_library();
}

void FunctionSteps::read_steps() {
    for (std::size_t index = function.first; index < function.end; ++index) {
        const PtxInstruction& instruction = module.instructions[index];
        Step& step = steps.emplace_back(
            Step{split_instruction(instruction.text), float_operation_at(module, index), instruction.source});
        for (const std::string_view& operand : step.parts.operands) {
            const bool is_result = &operand == step.parts.operands.data() && step.parts.has_result();
            for (const std::string_view word : words_of(operand)) {
                // A register of a block of inline assembly shares its name with others, and so is not followed.
                if (function.bits_of_register(word) == 0) continue;
                (is_result ? step.results : step.operands).push_back(word);
                (is_result ? registers[word].definitions : registers[word].uses).push_back(steps.size() - 1);
            }
        }
        if (step.parts.name() != "wgmma") continue;
        // This instruction adds to its results.
        for (const std::string_view result : step.results) registers[result].uses.push_back(steps.size() - 1);
    }
}

void FunctionSteps::find_blocks() {
    std::map<std::string_view, std::vector<std::size_t>> branches;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (steps[index].parts.name() == "bra") branches[steps[index].parts.operands.back()].push_back(index);
    }
    const bool has_jump_table = std::ranges::any_of(steps, [](const Step& each) { return each.parts.name() == "brx"; });
    std::set<std::size_t> starts;
    const auto first_label = std::ranges::lower_bound(module.labels, function.first, {}, &PtxLabel::instruction);
    for (auto label = first_label; label != module.labels.end() && label->instruction < function.end; ++label) {
        const auto own = branches.find(label->name);
        const std::size_t start = label->instruction - function.first;
        if (has_jump_table) starts.insert(start);
        if (own == branches.end()) continue;
        starts.insert(start);
        if (start <= own->second.back()) loops.emplace_back(start, own->second.back());
        // Blocks of inline assembly may use one name again. Their branches count as going straight on.
        for (const std::size_t branch : own->second) {
            std::optional<std::size_t>& target = steps[branch].branch_target;
            target = target ? branch + 1 : start;
        }
    }
    for (std::size_t index = 1; index < steps.size(); ++index) {
        const bool is_start = starts.contains(index) || is_one_of(steps[index - 1].parts.name(), {"bra", "brx"});
        steps[index].block = steps[index - 1].block + (is_start ? 1 : 0);
    }
}

std::vector<std::size_t> FunctionSteps::steps_after(std::size_t index) const {
    const Step& step = steps[index];
    const std::optional<std::size_t> target =
        is_one_of(step.parts.name(), {"ret", "exit"}) ? steps.size() : step.branch_target;
    if (!target) return {index + 1};
    if (step.parts.guard.empty()) return {*target};
    return {*target, index + 1};
}

void FunctionSteps::note_format(std::string_view name, std::optional<FloatFormat> format) {
    const auto found = registers.find(name);
    if (found != registers.end() && format && function.bits_of_register(name) == format->bits())
        found->second.format = format;
}

void FunctionSteps::follow_move(const Step& step) {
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
void FunctionSteps::note_compared_format(const Step& step) {
    if (step.operation || !is_one_of(step.parts.name(), {"setp", "set", "testp", "cvt"})) return;
    const std::optional<FloatFormat> format = FloatFormat::named(parts_of_opcode(step.parts.opcode).back());
    for (const std::string_view operand : step.operands) note_format(operand, format);
}

// A load does not say whether its bits are a half, and in newer code not even whether they are a float.
void FunctionSteps::find_formats() {
    for (const Step& step : steps) {
        note_compared_format(step);
        if (!step.operation || moves_plain_bits(step.parts)) continue;
        const FloatOperation& operation = *step.operation;
        for (const FloatValue& value : operation.operands) note_format(value.text, value.format);
        for (const FloatValue& value : operation.results) note_format(value.text, value.format);
    }
    for (std::size_t index = steps.size(); index-- > 0;) follow_move(steps[index]);
    for (const Step& step : steps) follow_move(step);
}

std::optional<FloatFormat> FunctionSteps::format_of(std::string_view name) const {
    const auto found = registers.find(name);
    return found != registers.end() ? found->second.format : std::nullopt;
}

const Step* FunctionSteps::made_by(std::string_view name, std::string_view instruction) const {
    const auto found = registers.find(name);
    if (found == registers.end() || found->second.definitions.empty()) return nullptr;
    const Register& value = found->second;
    // A register that is read first may come round a loop, where a walk back from it would never end.
    if (!value.uses.empty() && value.uses.front() <= value.definitions.front()) return nullptr;
    const Step& first = steps[value.definitions.front()];
    return first.parts.name() == instruction ? &first : nullptr;
}

std::string_view FunctionSteps::constant_in(const FloatValue& value) const {
    if (value.is_literal()) return value.text;
    const Step* const move = made_by(value.text, "mov");
    return move != nullptr && move->operands.empty() ? move->parts.operands[1] : "";
}

std::optional<std::size_t> FunctionSteps::maker_of(std::string_view name, std::size_t use) const {
    const std::vector<std::size_t>& definitions = registers.at(name).definitions;
    const auto later = std::ranges::lower_bound(definitions, use);
    if (later == definitions.begin()) return std::nullopt;
    const Step& step = steps[later[-1]];
    return step.passes_one_number() ? maker_of(step.operands[0], later[-1]) : later[-1];
}

std::set<std::size_t> FunctionSteps::final_uses_of(std::size_t maker) const {
    std::set<std::size_t> found;
    std::set<std::size_t> seen;
    for (std::vector<std::size_t> open{maker}; !open.empty();) {
        const std::size_t step = open.back();
        open.pop_back();
        for (const std::string_view result : steps[step].results) {
            for (const std::size_t use : registers.at(result).uses) {
                if (use <= step || !seen.insert(use).second) continue;
                if (steps[use].passes_one_number()) {
                    open.push_back(use);
                } else {
                    found.insert(use);
                }
            }
        }
    }
    return found;
}

void FunctionSteps::find_lines_of_library() {
    const auto is_constant = [this](const FloatValue& value) { return !constant_in(value).empty(); };
    std::map<std::pair<int, int>, int> terms;
    for (const Step& step : steps) {
        if (step.operation && step.parts.name() == "fma" &&
            std::ranges::any_of(step.operation->operands, is_constant) &&
            ++terms[{step.source.file, step.source.line}] == fewest_terms_of_polynomial)
            lines_with_polynomials_.push_back(step.source);
        if (step.parts.name() == "clz") lines_that_count_zeros_.push_back(step.source);
    }
}

bool FunctionSteps::has_polynomial(PtxSourceLine line) const {
    return std::ranges::count(lines_with_polynomials_, line) > 0;
}

bool FunctionSteps::counts_zeros(PtxSourceLine line) const {
    return std::ranges::count(lines_that_count_zeros_, line) > 0;
}

void FunctionSteps::add_use(std::string_view name, std::size_t step) {
    auto& [known_name, value] = *registers.find(name);
    steps[step].operands.push_back(known_name);
    value.uses.push_back(step);
}

std::string_view FunctionSteps::float_behind(std::string_view name) const {
    const Step* const mask = made_by(name, "and");
    if (mask != nullptr && clears_sign(mask->parts) && mask->operands.size() == 1)
        return float_behind(mask->operands[0]);
    const Step* const move = made_by(name, "mov");
    const bool keeps_bits = move != nullptr && move->operands.size() == 1 && contains(move->parts.opcode, ".b");
    return keeps_bits ? float_behind(move->operands[0]) : name;
}

std::vector<FloatValue> FunctionSteps::floats_behind(std::string_view name) const {
    const std::string_view number = float_behind(name);
    const std::optional<FloatFormat> format = format_of(number);
    if (!format) return {};
    return {{std::string(number), *format}};
}

}  // namespace gpudap::backend::probes
