#include "backend/cuda/probes/monitors/trace/trace_plan.hpp"

#include <algorithm>
#include <utility>

#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

bool is_constant_of_thread(std::string_view special_register) {
    return is_one_of(special_register.substr(0, special_register.find('.')),
                     {"%tid", "%ntid", "%ctaid", "%nctaid", "%laneid"});
}

}  // namespace

bool reads_shared_memory(const InstructionParts& parts) {
    return parts.name() == "ldmatrix" || parts.opcode.starts_with("wgmma.mma") ||
           (is_one_of(parts.name(), {"ld", "atom", "wmma"}) && contains(parts.opcode, ".shared"));
}

TracePlan::TracePlan(const PtxFunction& kernel, const ValueFlow& flow)
    : kernel_(kernel), flow_(flow), control_(kernel, flow), skipped_blocks_(control_.blocks().size()) {
    read_registers();
    const auto size = [this] { return tainted_.size() + first_tainted_stores_.size(); };
    for (bool has_grown = true; has_grown;) {
        const std::size_t before = size();
        for (std::size_t instruction = kernel.first; instruction < kernel.end; ++instruction) follow_taint(instruction);
        has_grown = size() > before;
    }
    find_recomputed_registers();
    find_ticks();
}

void TracePlan::read_registers() {
    registers_.resize(kernel_.end - kernel_.first);
    for (std::size_t instruction = kernel_.first; instruction < kernel_.end; ++instruction) {
        const InstructionParts& parts = flow_.parts_at(instruction);
        for (const std::string_view word : parts.written_words()) {
            if (word == "_" || integer_in(word)) continue;
            registers_[instruction - kernel_.first].results.push_back(word);
            definitions_[word].push_back(instruction);
        }
    }
    for (std::size_t instruction = kernel_.first; instruction < kernel_.end; ++instruction) {
        const InstructionParts& parts = flow_.parts_at(instruction);
        std::vector<std::string_view> words = words_of(parts.guard);
        // A group's product adds to its results.
        const std::size_t first = parts.has_result() && parts.name() != "wgmma" ? 1 : 0;
        for (std::size_t index = first; index < parts.operands.size(); ++index)
            std::ranges::copy(words_of(parts.operands[index]), std::back_inserter(words));
        std::erase_if(words, [this](std::string_view word) { return !definitions_.contains(word); });
        registers_[instruction - kernel_.first].operands = std::move(words);
    }
}

const std::vector<std::size_t>& TracePlan::definitions_of(std::string_view name) const {
    static const std::vector<std::size_t> none;
    const auto found = definitions_.find(name);
    return found != definitions_.end() ? found->second : none;
}

bool TracePlan::may_read_shared_taint(std::size_t instruction) const {
    return reads_shared_memory(flow_.parts_at(instruction)) &&
           std::ranges::any_of(first_tainted_stores_,
                               [&](const auto& store) { return control_.can_follow(instruction, store.second); });
}

bool TracePlan::passes_taint(std::size_t instruction) const {
    return may_read_shared_taint(instruction) ||
           std::ranges::any_of(registers_of(instruction).operands,
                               [this](std::string_view name) { return may_be_tainted(name); });
}

void TracePlan::taint_results_of(std::size_t instruction) {
    tainted_.insert(registers_of(instruction).results.begin(), registers_of(instruction).results.end());
}

// The alarms of tensor cores are not traced, which spares a plain product's loop.
void TracePlan::follow_taint(std::size_t instruction) {
    const InstructionParts& parts = flow_.parts_at(instruction);
    const std::optional<FloatOperation>& operation = flow_.operation_at(instruction);
    if (operation && operation->may_make_bad_number()) taint_results_of(instruction);
    if (!passes_taint(instruction)) return;
    taint_results_of(instruction);
    const std::size_t block = flow_.block_of(instruction);
    if (parts.writes_shared_memory()) {
        std::size_t& first = first_tainted_stores_.try_emplace(block, instruction).first->second;
        first = std::min(first, instruction);
    }
    if (parts.name() != "bra" || !unknown_branches_.insert(block).second) return;
    skipped_blocks_ |= blocks_up_to_join_of(block);
    for (const std::size_t each : control_.instructions_in(blocks_up_to_join_of(block))) taint_results_of(each);
}

ControlFlow::Blocks TracePlan::blocks_up_to_join_of(std::size_t block) const {
    return control_.blocks_between(block, control_.blocks()[block].join);
}

bool TracePlan::is_known(std::string_view name, std::size_t instruction) const {
    if (is_recomputed(name)) return true;
    // A second reader of a product would keep it from being fused.
    return kernel_.bits_of_register(name) != 0 && !flow_.format_of(name) &&
           std::ranges::none_of(definitions_of(name), [&](std::size_t each) {
               return each == instruction || control_.can_follow(each, instruction);
           });
}

bool TracePlan::is_plain(std::string_view text, std::size_t instruction) const {
    return std::ranges::all_of(words_of(text), [&](std::string_view word) {
        if (!definitions_.contains(word)) return !word.starts_with('%') || is_constant_of_thread(word);
        return !may_be_tainted(word) && is_known(word, instruction);
    });
}

// Memory may have changed since, so nothing is loaded again but the arguments.
bool TracePlan::is_repeatable(std::size_t instruction) const {
    const InstructionParts& parts = flow_.parts_at(instruction);
    const bool reads_argument = parts.opcode.starts_with("ld.param") && contains(parts.operands[1], kernel_.name);
    const bool computes = is_one_of(
        parts.name(), {"setp", "selp", "and", "or",  "xor", "not", "lop3", "add", "sub", "neg",  "mul", "mad", "div",
                       "rem",  "abs",  "min", "max", "shl", "shr", "shf",  "bfe", "bfi", "prmt", "mov", "cvt", "shfl"});
    if (skipped_blocks_[flow_.block_of(instruction)] || contains(parts.opcode, ".cc") || (!reads_argument && !computes))
        return false;
    const auto is_plain_here = [&](std::string_view text) { return is_plain(text, instruction); };
    return is_plain_here(parts.guard) && std::all_of(parts.operands.begin() + 1, parts.operands.end(), is_plain_here) &&
           std::ranges::all_of(registers_of(instruction).results,
                               [this](std::string_view name) { return is_recomputed(name); });
}

// A loop's counter depends on itself, so this starts from all that could be recomputed, and strikes out the rest.
void TracePlan::find_recomputed_registers() {
    for (const auto& [name, definitions] : definitions_) {
        const int bits = kernel_.bits_of_any_register(name);
        const bool has_usual_width = bits == 1 || (bits >= 16 && bits <= 64);
        if (has_usual_width && !may_be_tainted(name)) recomputed_.insert(name);
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (std::size_t instruction = kernel_.first; instruction < kernel_.end; ++instruction) {
            const InstructionParts& parts = flow_.parts_at(instruction);
            const std::size_t block = flow_.block_of(instruction);
            if (parts.name() == "bra" && !is_plain(parts.guard, instruction) &&
                unknown_branches_.insert(block).second) {
                skipped_blocks_ |= blocks_up_to_join_of(block);
                has_changed = true;
            }
            if (is_repeatable(instruction)) continue;
            for (const std::string_view name : registers_of(instruction).results)
                has_changed = recomputed_.erase(name) > 0 || has_changed;
        }
    }
}

// Only the first few ticks after a seed are told apart, so a loop that can have no seed has none.
void TracePlan::find_ticks() {
    const std::vector<ControlFlow::Block>& blocks = control_.blocks();
    const auto computes = [this](std::size_t instruction) {
        const std::optional<FloatOperation>& operation = flow_.operation_at(instruction);
        return operation && operation->kind == FloatOperation::Kind::computes;
    };
    for (std::size_t last = 0; last < blocks.size(); ++last) {
        for (const std::size_t head : blocks[last].successors) {
            if (skipped_blocks_[head] || !blocks[head].sequels[last] ||
                flow_.running_order_of(blocks[head].first) > flow_.running_order_of(blocks[last].first))
                continue;
            ControlFlow::Blocks body = blocks[head].sequels & blocks[last].sequels;
            for (std::size_t each = 0; each < blocks.size(); ++each) {
                if (body[each] && each != head && each != last) body[each] = control_.blocks_between(each, head)[last];
            }
            if (std::ranges::any_of(control_.instructions_in(body), computes)) ticks_.insert(blocks[head].first);
        }
    }
}

}  // namespace gpudap::backend::probes
