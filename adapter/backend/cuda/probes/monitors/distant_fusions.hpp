// The assembler may move a product past a branch, and then fuse it with a sum. It would not move one that a monitor
// reads, and the sum would be rounded differently.
#pragma once

#include <string>

#include "backend/cuda/probes/code/cubin.hpp"

namespace gpudap::backend::probes {

/// This gives the PTX of an optimised cubin, in which each term that was fused across a branch stands at its sum.
std::string ptx_with_terms_at_their_sums(const Cubin& cubin, std::string_view compilers_ptx = {});

}  // namespace gpudap::backend::probes
