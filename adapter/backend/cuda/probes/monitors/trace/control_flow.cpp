#include "backend/cuda/probes/monitors/trace/control_flow.hpp"

#include <algorithm>
#include <utility>

namespace gpudap::backend::probes {

ControlFlow::ControlFlow(const PtxFunction& kernel, const ValueFlow& flow) : flow_(flow) {
    std::size_t returning = 0;
    for (std::size_t instruction = kernel.first; instruction < kernel.end; ++instruction) {
        if (flow.block_of(instruction) == blocks_.size()) blocks_.push_back({instruction});
        blocks_.back().end = instruction + 1;
        if (flow.parts_at(instruction).name() == "ret") returning = blocks_.size() - 1;
    }
    find_successors(returning);
    for (std::size_t index = 0; index < blocks_.size(); ++index)
        blocks_[index].sequels = blocks_between(index, blocks_.size());
    find_joins(returning);
}

// A failed assertion may be the last of the text, and never returns.
void ControlFlow::find_successors(std::size_t returning) {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
        if (index == returning) continue;
        Block& block = blocks_[index];
        const std::optional<std::size_t> target = flow_.branch_target_of(block.end - 1);
        if (target) block.successors.push_back(flow_.block_of(*target));
        if (!target || !flow_.parts_at(block.end - 1).guard.empty())
            block.successors.push_back(index + 1 < blocks_.size() ? index + 1 : returning);
    }
}

// Of the blocks that lie on every way to the end, the nearest has the most others after it.
void ControlFlow::find_joins(std::size_t returning) {
    std::vector<Blocks> unavoidable(blocks_.size(), Blocks(true, blocks_.size()));
    unavoidable[returning] = false;
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (std::size_t index = blocks_.size(); index-- > 0;) {
            Blocks own = unavoidable[index];
            for (const std::size_t next : blocks_[index].successors) own &= unavoidable[next];
            own[index] = true;
            has_changed = has_changed || !std::ranges::equal(own, unavoidable[index]);
            unavoidable[index] = own;
        }
    }
    std::vector<std::size_t> counts;
    counts.reserve(blocks_.size());
    for (const Blocks& each : unavoidable) counts.push_back(std::ranges::count(each, true));
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
        blocks_[index].join = returning;
        for (std::size_t other = 0; other < blocks_.size(); ++other) {
            if (unavoidable[index][other] && counts[other] + 1 == counts[index]) blocks_[index].join = other;
        }
    }
}

bool ControlFlow::can_follow(std::size_t later_instruction, std::size_t earlier_instruction) const {
    const std::size_t later = flow_.block_of(later_instruction);
    const std::size_t earlier = flow_.block_of(earlier_instruction);
    return blocks_[earlier].sequels[later] || (later == earlier && later_instruction > earlier_instruction);
}

ControlFlow::Blocks ControlFlow::blocks_between(std::size_t start, std::size_t stop) const {
    Blocks found(blocks_.size());
    for (std::vector<std::size_t> open{start}; !open.empty();) {
        const std::size_t index = open.back();
        open.pop_back();
        for (const std::size_t next : blocks_[index].successors) {
            if (next != stop && !std::exchange(found[next], true)) open.push_back(next);
        }
    }
    return found;
}

std::vector<std::size_t> ControlFlow::instructions_in(const Blocks& blocks) const {
    std::vector<std::size_t> instructions;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        if (!blocks[index]) continue;
        for (std::size_t each = blocks_[index].first; each < blocks_[index].end; ++each) instructions.push_back(each);
    }
    return instructions;
}

}  // namespace gpudap::backend::probes
