// A cubin that was built with -lineinfo holds the text of its PTX, and a table from its code to that text.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// The code of an instruction may be in several stretches, and in several kernels.
struct Stretch {
    std::string_view function;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
};

/// The result has the stretches of each instruction. A kernel's code holds the functions that it calls.
std::vector<std::vector<Stretch>> stretches_of(const PtxModule& module, const Cubin& cubin);

}  // namespace gpudap::backend::probes
