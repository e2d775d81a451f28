#include "backend/cuda/probes/monitors/register_contents.hpp"

#include <algorithm>
#include <numeric>

#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// Each test of a value reads all of its guards.
constexpr std::size_t most_guards = 32;

bool is_plain_copy(const InstructionParts& parts) {
    const auto is_register = [&parts](std::size_t index) { return parts.operands.at(index).starts_with('%'); };
    return (is_one_of(parts.name(), {"shfl", "mov"}) && is_register(1)) ||
           (parts.name() == "selp" && is_register(1) && is_register(2));
}

}  // namespace

void RegisterContents::Content::add_guards_of(const Content& other) {
    if (guards && other.guards) guards->insert(other.guards->begin(), other.guards->end());
    if (!other.guards || (guards && guards->size() > most_guards)) guards.reset();
}

void RegisterContents::Content::merge(const Content& other) {
    add_guards_of(other);
    may_be_float = may_be_float || other.may_be_float;
    is_single = is_single && other.is_single;
    is_checked = is_checked && other.is_checked;
    is_reduced = is_reduced && other.is_reduced;
}

RegisterContents::RegisterContents(const PtxFunction& function, const ValueFlow& flow)
    : function_(function), flow_(flow) {
    std::vector<std::size_t> instructions(function.end - function.first);
    std::iota(instructions.begin(), instructions.end(), function.first);
    std::ranges::sort(instructions, {}, [&flow](std::size_t each) { return flow.running_order_of(each); });
    for (const std::size_t instruction : instructions) note_registers_of(instruction);
    for (const std::size_t instruction : instructions) follow(instruction);
}

void RegisterContents::note_registers_of(std::size_t instruction) {
    for (const std::string_view name : flow_.results_of(instruction)) {
        Register& result = registers_[name];
        ++result.definitions;
        result.setter = instruction;
        result.running_order_of_setter = flow_.running_order_of(instruction);
    }
    const bool checks =
        flow_.may_hide(instruction, true) && flow_.parts_at(instruction).guard.empty() && !flow_.has_masks(instruction);
    for (const std::string_view name : flow_.operands_of(instruction)) {
        Register& operand = registers_[name];
        if (checks && flow_.format_of(name)) operand.checking_blocks.insert(flow_.block_of(instruction));
    }
}

// A register that is set again later may have come round a loop, with anything in it.
RegisterContents::Content RegisterContents::content_of(std::string_view name, std::size_t instruction) const {
    const Register& value = registers_.at(name);
    const bool is_known = value.content && value.running_order_of_setter < flow_.running_order_of(instruction);
    Content content = is_known ? *value.content : Content{.guards = std::nullopt, .may_be_float = true};
    if (const std::optional<FloatFormat> format = flow_.format_of(name)) {
        content.may_be_float = true;
        content.is_single = format->scalar == FloatFormat::Scalar::single;
    }
    return content;
}

RegisterContents::Content RegisterContents::copy_of(std::string_view name, std::size_t instruction) const {
    Content copy = content_of(name, instruction);
    copy.is_checked = copy.is_checked || registers_.at(name).checking_blocks.contains(flow_.block_of(instruction));
    return copy;
}

RegisterContents::Content RegisterContents::loaded_by(std::size_t instruction) const {
    const InstructionParts& parts = flow_.parts_at(instruction);
    if (contains(parts.opcode, ".shared")) {
        if (flow_.block_of(instruction) != block_of_shared_)
            return {.guards = std::nullopt, .may_be_float = true, .is_single = shared_.is_single};
        // Another thread has stored the value. A row's sum tells nothing of the element that it is used for.
        Content content = shared_;
        content.guards = content.is_reduced ? std::optional(Guards()) : std::nullopt;
        return content;
    }
    if (contains(parts.opcode, ".param") && contains(parts.operands[1], function_.name)) return {};
    const auto guard = registers_.find(parts.predicate());
    const bool is_global = contains(parts.opcode, ".global");
    if (is_global && guard != registers_.end() && guard->second.definitions == 1) return {Guards{parts.guard}};
    return {.guards = std::nullopt, .may_be_float = !is_global};
}

std::string_view RegisterContents::original_of(std::string_view name) const {
    const Register& value = registers_.at(name);
    if (value.definitions != 1 || flow_.parts_at(value.setter).name() != "mov") return name;
    const std::vector<std::string_view>& sources = flow_.operands_of(value.setter);
    const bool is_earlier_whole = sources.size() == 1 && flow_.results_of(value.setter).size() == 1 &&
                                  registers_.at(sources[0]).running_order_of_setter < value.running_order_of_setter;
    return is_earlier_whole ? original_of(sources[0]) : name;
}

bool RegisterContents::is_partners_value_of(std::string_view name, std::string_view own) const {
    const Register& value = registers_.at(original_of(name));
    return value.definitions == 1 && flow_.parts_at(value.setter).opcode.starts_with("shfl.sync.bfly") &&
           !flow_.operands_of(value.setter).empty() &&
           original_of(flow_.operands_of(value.setter)[0]) == original_of(own);
}

std::string_view RegisterContents::reduced_by(std::size_t instruction) const {
    const std::vector<std::string_view>& operands = flow_.operands_of(instruction);
    if (!is_one_of(flow_.parts_at(instruction).name(), {"add", "mul", "min", "max"}) || operands.size() != 2) return {};
    if (is_partners_value_of(operands[1], operands[0])) return operands[0];
    return is_partners_value_of(operands[0], operands[1]) ? operands[1] : "";
}

RegisterContents::Content RegisterContents::computed_by(std::size_t instruction) const {
    const InstructionParts& parts = flow_.parts_at(instruction);
    if (is_one_of(parts.name(), {"mma", "wgmma", "wmma", "atom", "tex", "suld"}))
        return {.guards = std::nullopt, .may_be_float = true};
    const std::vector<std::string_view>& operands = flow_.operands_of(instruction);
    Content result{.is_checked = is_plain_copy(parts) && !operands.empty()};
    for (const std::string_view name : operands) {
        const Content operand = copy_of(name, instruction);
        result.add_guards_of(operand);
        // The other operands only pick a value or a lane.
        if (function_.bits_of_register(name) == 1 || (parts.name() == "shfl" && name != operands[0])) continue;
        result.may_be_float = result.may_be_float || operand.may_be_float;
        result.is_checked = result.is_checked && operand.is_checked;
    }
    if (parts.name() == "mov" && operands.size() == 1)
        result.is_reduced = content_of(operands[0], instruction).is_reduced;
    if (is_one_of(parts.name(), {"shfl", "redux", "movmatrix"})) result.guards.reset();
    // Any lane that has data gets the same result, and does the same with it.
    if (const std::string_view own = reduced_by(instruction); !own.empty()) {
        result.guards = content_of(own, instruction).guards;
        result.is_reduced = true;
    }
    result.is_single = is_one_of(parts.name(), {"shfl", "selp", "mov"}) && !operands.empty() &&
                       content_of(operands[0], instruction).is_single;
    if (is_one_of(parts.name(), {"min", "max"}) && flow_.operation_at(instruction)) result.is_checked = true;
    const bool leaves_floats = parts.name() == "cvt" && !flow_.operation_at(instruction) &&
                               FloatFormat::named(parts_of_opcode(parts.opcode).back());
    if (leaves_floats) result.may_be_float = false;
    return result;
}

void RegisterContents::follow_shared_store(std::size_t instruction) {
    const InstructionParts& parts = flow_.parts_at(instruction);
    for (const std::string_view name : flow_.operands_of(instruction)) {
        if (parts.has_address_in(name)) continue;
        Content stored = copy_of(name, instruction);
        // The indices of maxima lie beside them.
        if (!stored.may_be_float) stored.is_checked = true;
        if (!is_filling_shared_) shared_ = stored;
        shared_.merge(stored);
        is_filling_shared_ = true;
    }
    block_of_shared_ = flow_.block_of(instruction);
}

void RegisterContents::follow(std::size_t instruction) {
    const InstructionParts& parts = flow_.parts_at(instruction);
    if (parts.writes_shared_memory()) follow_shared_store(instruction);
    if (parts.name() == "cp") shared_ = {.guards = std::nullopt, .may_be_float = true};
    const bool loads = parts.name().starts_with("ld");
    if (loads && contains(parts.opcode, ".shared")) is_filling_shared_ = false;
    if (flow_.results_of(instruction).empty()) return;
    const Content content = loads ? loaded_by(instruction) : computed_by(instruction);
    for (const std::string_view name : flow_.results_of(instruction)) {
        std::optional<Content>& own = registers_.at(name).content;
        if (!own) own = content;
        own->merge(content);
    }
}

RegisterContents::Guards RegisterContents::load_guards_of(std::string_view name, std::size_t instruction) const {
    const auto found = registers_.find(name);
    if (found == registers_.end() || found->second.running_order_of_setter > flow_.running_order_of(instruction))
        return {};
    return found->second.content.value_or(Content()).guards.value_or(Guards());
}

// A NaN in any format is one as a half too, in its top 16 bits, and so is an infinity.
std::vector<FloatValue> RegisterContents::values_let_out_by(std::size_t instruction, bool seeks_nans) const {
    const InstructionParts& parts = flow_.parts_at(instruction);
    const bool is_store = parts.writes_outside_block();
    std::vector<FloatValue> values;
    if (parts.opcode.starts_with("st.param") || (!is_store && !flow_.may_hide(instruction, seeks_nans))) return values;
    for (const std::string_view name : flow_.operands_of(instruction)) {
        const int bits = function_.bits_of_register(name);
        const Content content = content_of(name, instruction);
        if (bits == 1 || parts.has_address_in(name) || (content.is_checked && !is_store)) continue;
        const std::optional<FloatFormat> format = flow_.format_of(name);
        if (format || (content.is_single && bits == 32)) {
            values.push_back({std::string(name), format.value_or(FloatFormat())});
        } else if (is_store && content.may_be_float && bits <= 64) {
            values.push_back(
                {std::string(name), {bits == 64 ? FloatFormat::Scalar::wide : FloatFormat::Scalar::half, bits == 32}});
        }
    }
    return values;
}

}  // namespace gpudap::backend::probes
