// A compiler gives line 0 to an instruction that it has moved past a branch. A thread often works on several elements,
// and only some have moved. The *twin* of such an instruction does the same with values from the same places.
#pragma once

#include <span>

#include "backend/cuda/probes/code/lines/line_chain.hpp"

namespace gpudap::backend::probes {

/// Each instruction with no line gets that of its earlier twins, if they all have the same.
void take_lines_from_twins(std::span<const PtxInstruction> instructions, std::span<LineChain> lines);

}  // namespace gpudap::backend::probes
