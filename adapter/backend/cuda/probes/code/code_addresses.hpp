#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// This tells for each instruction of the module how far into its function its machine code starts. An instruction that
/// became no code has no address. The cubin must have been assembled from this very text, with -g.
std::vector<std::optional<std::uint64_t>> code_addresses(const PtxModule& module, const Cubin& cubin);

}  // namespace gpudap::backend::probes
