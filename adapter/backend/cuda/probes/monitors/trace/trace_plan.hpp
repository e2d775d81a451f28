// A *trace* goes through a kernel once more at the end of a block, to see whether a bad number has affected what the
// block stored. It touches no global memory and computes no floats: in place of each value it carries a *taint*.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/monitors/trace/control_flow.hpp"

namespace gpudap::backend::probes {

/// This works out which registers need a taint, and which masks, addresses and branches a trace can know.
class TracePlan {
public:
    /// Unlike those of `ValueFlow`, these include the registers that a block of inline assembly declares for itself.
    struct Registers {
        std::vector<std::string_view> results;
        /// The guard is among them.
        std::vector<std::string_view> operands;
    };

    TracePlan(const PtxFunction& kernel, const ValueFlow& flow);

    const PtxFunction& kernel() const { return kernel_; }
    const ValueFlow& flow() const { return flow_; }
    const ControlFlow& control() const { return control_; }
    const Registers& registers_of(std::size_t instruction) const { return registers_[instruction - kernel_.first]; }
    const std::vector<std::size_t>& definitions_of(std::string_view name) const;

    bool may_be_tainted(std::string_view name) const { return tainted_.contains(name); }
    bool may_taint_shared_memory() const { return !first_tainted_stores_.empty(); }
    bool may_read_shared_taint(std::size_t instruction) const;
    /// The register depends only on indices and arguments, and the trace computes it again.
    bool is_recomputed(std::string_view name) const { return recomputed_.contains(name); }
    /// The trace has the value that the register had at the instruction, either recomputed or since nothing has set
    /// it again.
    bool is_known(std::string_view name, std::size_t instruction) const;
    /// All the registers in this operand or guard are known, and have no taint.
    bool is_plain(std::string_view text, std::size_t instruction) const;

    /// The trace cannot tell where the block's branch went. So it takes all the code up to the join as one step.
    bool has_unknown_branch(std::size_t block) const { return unknown_branches_.contains(block); }
    ControlFlow::Blocks blocks_up_to_join_of(std::size_t block) const;
    /// Both the kernel and the trace count a *tick* here, at the start of a loop, to tell its rounds apart.
    bool ticks_at(std::size_t instruction) const { return ticks_.contains(instruction); }
    bool has_ticks() const { return !ticks_.empty(); }

private:
    void read_registers();
    bool passes_taint(std::size_t instruction) const;
    void taint_results_of(std::size_t instruction);
    void follow_taint(std::size_t instruction);
    bool is_repeatable(std::size_t instruction) const;
    void find_recomputed_registers();
    void find_ticks();

    const PtxFunction& kernel_;
    const ValueFlow& flow_;
    ControlFlow control_;
    std::vector<Registers> registers_;
    std::map<std::string_view, std::vector<std::size_t>> definitions_;
    std::set<std::string_view> tainted_;
    /// Each key is a block, and its value the first instruction there that may put taint into shared memory.
    std::map<std::size_t, std::size_t> first_tainted_stores_;
    std::set<std::string_view> recomputed_;
    std::set<std::size_t> unknown_branches_;
    /// These lie between an unknown branch and its join.
    ControlFlow::Blocks skipped_blocks_;
    std::set<std::size_t> ticks_;
};

bool reads_shared_memory(const InstructionParts& parts);

}  // namespace gpudap::backend::probes
