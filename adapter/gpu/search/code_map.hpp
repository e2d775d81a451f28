#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <utility>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// A flow holds the ways through one GPU function. If the code could not be read, every answer is the cautious one.
class FunctionFlow {
public:
    FunctionFlow(const std::vector<mi::Instruction>& instructions, const backend::Instructions& instruction_set,
                 std::uint64_t known_address);

    bool contains(std::uint64_t address) const { return first_ <= address && address <= last_; }
    std::uint64_t entry() const { return first_; }
    bool is_kernel() const { return !exits_.empty() && !returns_; }
    const std::set<std::uint64_t>& exits() const { return exits_; }

    /// This tells whether one thread may come to the address twice. A jump from before `loops_from` does not count.
    bool may_repeat(std::uint64_t address, std::uint64_t loops_from = 0) const;
    /// This tells whether the only way to the address is through a barrier just before it.
    bool follows_barrier(std::uint64_t address) const { return after_barriers_.contains(address); }

    /// Every thread runs these first few instructions, once and in order. All of them come before `address`.
    std::vector<std::uint64_t> opening_before(std::uint64_t address) const;
    /// A thread runs one of these just before the instruction at the address. The set is empty if that is not known, or
    /// if a whole warp can wait between the two.
    std::set<std::uint64_t> ways_to(std::uint64_t address) const;
    /// Lanes that wait for their turn in a warp can stand at such an address.
    bool follows_branch(std::uint64_t address) const { return after_branches_.contains(address); }

private:
    std::uint64_t first_;
    std::uint64_t last_;
    std::uint64_t instruction_size_;
    bool returns_ = false;
    bool has_computed_jump_ = false;
    std::set<std::uint64_t> after_branches_;
    std::set<std::uint64_t> after_calls_;
    std::set<std::uint64_t> exits_;
    std::set<std::uint64_t> after_barriers_;
    /// Each pair is a jump's address and its target.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> jumps_;
};

/// Each function is disassembled once. The first takes over half a second, so ask only when the answer matters.
class CodeMap {
public:
    explicit CodeMap(debugger::Debugger& debugger) : debugger_(debugger) {}

    /// `viewer` is any resident thread.
    Task<const FunctionFlow*> function_at(std::uint64_t address, backend::GpuThread viewer);
    /// The result is null unless the function has been read.
    const FunctionFlow* known_at(std::uint64_t address) const;

private:
    debugger::Debugger& debugger_;
    std::deque<FunctionFlow> functions_;
};

}  // namespace gpudap::gpu
