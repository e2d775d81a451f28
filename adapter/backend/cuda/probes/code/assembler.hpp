#pragma once

#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// This runs ptxas as nvcc does for -G, and gives the cubin. `target` is spelled as in "sm_90". The call blocks, and a
/// failure is refused with the assembler's own words.
std::string assemble(const std::string& ptxas, std::string_view ptx, const std::string& target);

}  // namespace gpudap::backend::probes
