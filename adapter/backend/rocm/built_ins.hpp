// Before ROCm 7.11, rocgdb does not know threadIdx, blockIdx, blockDim or gridDim, and since then only in HIP frames.
#pragma once

#include <string>
#include <string_view>

#include "backend/gpu_types.hpp"

namespace gpudap::backend {

/// This replaces each of those built-ins with its value. The text may also be a console command.
std::string with_built_ins(std::string_view expression, const GpuThread& thread, const Kernel& kernel);

}  // namespace gpudap::backend
