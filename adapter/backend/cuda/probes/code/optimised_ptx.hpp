#pragma once

#include <string>
#include <string_view>

#include "backend/cuda/probes/code/cubin.hpp"

namespace gpudap::backend::probes {

/// This gives the PTX of a -lineinfo cubin, with its source lines and inlined calls put back. `compilers_ptx` is the
/// text that the cubin was assembled from, or is empty. A line that neither has for sure is marked as a guess.
std::string restored_optimised_ptx(const Cubin& cubin, std::string_view compilers_ptx);

}  // namespace gpudap::backend::probes
