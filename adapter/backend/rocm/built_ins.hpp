// Before ROCm 7.11, rocgdb does not know threadIdx, blockIdx, blockDim or gridDim, and since then only in HIP frames.
#pragma once

#include <string>
#include <string_view>

#include "backend/gpu_types.hpp"

namespace gpudap::backend {

/// The expression with each of them replaced by its value.
std::string with_built_ins(std::string_view expression, const GpuThread& thread, const Kernel& kernel);

}  // namespace gpudap::backend
