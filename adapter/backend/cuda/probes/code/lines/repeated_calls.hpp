// nvcc spells the callers of an inlined call only once. When the call comes again, as in an unrolled loop, its `.loc`
// names just the place of that call. For an operator of halves, that is a place in a header, which all the user's lines
// with that operator share. The assembler then takes the last of them.
#pragma once

#include <span>
#include <vector>

#include "backend/cuda/probes/code/lines/line_chain.hpp"

namespace gpudap::backend::probes {

/// A run is the instructions from one `.loc` to the next.
struct InstructionRun {
    std::span<const PtxInstruction> instructions;
    LineChain line;
    /// Nothing but a change of line or of call can have started the run.
    bool has_changed_line = false;
};

/// Each such run gets the callers of the earlier run that it is most like. They count as a guess where others fit too.
/// The result has the line of each instruction.
std::vector<LineChain> lines_with_callers(std::vector<InstructionRun> runs);

}  // namespace gpudap::backend::probes
