#pragma once

#include <string_view>

#include "backend/gpu_types.hpp"

namespace gpudap::backend {

/// Reads one NVIDIA instruction as cuda-gdb prints it, such as "@P0 BRA 0x7ffddb7ada50".
Flow flow_of_sass(std::string_view instruction);

}  // namespace gpudap::backend
