// These write the values of threadIdx, blockIdx, blockDim and gridDim into expressions, for a debugger that lacks them
// or has them wrong.
#pragma once

#include <string>
#include <string_view>

#include "backend/gpu_types.hpp"
#include "mi/command.hpp"

namespace gpudap::backend {

/// This replaces each of those built-ins with its value. The text may also be a console command.
std::string with_built_ins(std::string_view expression, const GpuThread& thread, const Kernel& kernel);
/// This does the same in a command that reads a value, and leaves any other as it is.
mi::Command with_built_ins(mi::Command command, const GpuThread& thread, const Kernel& kernel);

}  // namespace gpudap::backend
