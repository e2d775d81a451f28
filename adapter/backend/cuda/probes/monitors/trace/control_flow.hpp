#pragma once

#include <cstddef>
#include <valarray>
#include <vector>

#include "backend/cuda/probes/monitors/value_flow.hpp"

namespace gpudap::backend::probes {

/// This is the graph of the basic blocks of a kernel that has one `ret`. They are numbered as in `ValueFlow::block_of`.
class ControlFlow {
public:
    /// This has a flag for each block.
    using Blocks = std::valarray<bool>;
    struct Block {
        /// These are indices of instructions, and the end is not included.
        std::size_t first = 0;
        std::size_t end = 0;
        /// The target of a branch comes first. The block that returns has none.
        std::vector<std::size_t> successors;
        /// These can run after it, and it is among them if it is in a loop.
        Blocks sequels;
        /// Every way from it to the kernel's end meets this block first.
        std::size_t join = 0;
    };

    ControlFlow(const PtxFunction& kernel, const ValueFlow& flow);

    const std::vector<Block>& blocks() const { return blocks_; }
    bool can_follow(std::size_t later_instruction, std::size_t earlier_instruction) const;
    /// These can run after `start`, on a way that does not meet `stop`.
    Blocks blocks_between(std::size_t start, std::size_t stop) const;
    std::vector<std::size_t> instructions_in(const Blocks& blocks) const;

private:
    void find_successors(std::size_t returning);
    void find_joins(std::size_t returning);

    const ValueFlow& flow_;
    std::vector<Block> blocks_;
};

}  // namespace gpudap::backend::probes
