#include "gpu/search/code_map.hpp"

#include <algorithm>
#include <array>

namespace gpudap::gpu {
namespace {

bool may_hold_lanes(backend::Operation::Kind kind) {
    using Kind = backend::Operation::Kind;
    constexpr std::array holding{Kind::calls,           Kind::leaves,      Kind::traps,        Kind::block_barrier,
                                 Kind::cluster_barrier, Kind::tests_phase, Kind::warp_barrier, Kind::reconverges};
    return std::ranges::count(holding, kind) > 0;
}

}  // namespace

FunctionFlow::FunctionFlow(const std::vector<mi::Instruction>& instructions,
                           const backend::Instructions& instruction_set, std::uint64_t known_address)
    : first_(instructions.empty() ? known_address : instructions.front().address),
      last_(instructions.empty() ? known_address : instructions.back().address),
      instruction_size_(instruction_set.instruction_size()) {
    using Kind = backend::Flow::Kind;
    for (const mi::Instruction& instruction : instructions) {
        const backend::Flow flow = instruction_set.flow_of(instruction.text);
        if (flow.kind == Kind::exit) exits_.insert(instruction.address);
        if (flow.kind == Kind::barrier)
            after_barriers_.insert(instruction.address + instruction_set.instruction_size());
        returns_ = returns_ || flow.kind == Kind::return_to_caller;
        const backend::Operation::Kind operation = instruction_set.operation_of(instruction.text).kind;
        const std::uint64_t next = instruction.address + instruction_size_;
        if (operation == backend::Operation::Kind::calls) after_calls_.insert(next);
        if (flow.kind != Kind::onwards || may_hold_lanes(operation)) after_branches_.insert(next);
        if (flow.kind != Kind::jump) continue;
        has_computed_jump_ = has_computed_jump_ || !flow.target;
        // A computed jump could go back all the way.
        const std::uint64_t target = flow.target.value_or(first_);
        jumps_.emplace_back(instruction.address, target < first_ ? first_ + target : target);
    }
    for (const auto& [from, to] : jumps_) {
        after_barriers_.erase(to);
        after_branches_.insert(to);
    }
}

std::vector<std::uint64_t> FunctionFlow::opening_before(std::uint64_t address) const {
    constexpr std::size_t most = 16;
    std::vector<std::uint64_t> opening;
    for (std::uint64_t each = first_; each < last_ && each != address && !follows_branch(each) && opening.size() < most;
         each += instruction_size_)
        opening.push_back(each);
    return opening;
}

std::set<std::uint64_t> FunctionFlow::ways_to(std::uint64_t address) const {
    if (address <= first_ || has_computed_jump_ || follows_barrier(address) || after_calls_.contains(address))
        return {};
    std::set<std::uint64_t> ways{address - instruction_size_};
    for (const auto& [from, to] : jumps_) {
        if (to == address) ways.insert(from);
    }
    return ways.contains(address) ? std::set<std::uint64_t>() : ways;
}

bool FunctionFlow::may_repeat(std::uint64_t address, std::uint64_t loops_from) const {
    return !is_kernel() || std::ranges::any_of(jumps_, [=](const auto& jump) {
        return jump.second <= address && std::max(address, loops_from) <= jump.first;
    });
}

const FunctionFlow* CodeMap::known_at(std::uint64_t address) const {
    const auto found =
        std::ranges::find_if(functions_, [address](const FunctionFlow& each) { return each.contains(address); });
    return found != functions_.end() ? &*found : nullptr;
}

Task<const FunctionFlow*> CodeMap::function_at(std::uint64_t address, backend::GpuThread viewer) {
    if (const FunctionFlow* const known = known_at(address)) co_return known;
    const debugger::AnyThread thread = viewer;
    const std::vector<mi::Instruction> code = co_await debugger_.disassembler().gpu_function(thread, address);
    co_return &functions_.emplace_back(code, debugger_.backend().instructions(), address);
}

}  // namespace gpudap::gpu
