#pragma once

#include <memory>
#include <string_view>

#include "backend/backend.hpp"

namespace gpudap::backend {

/// An MI command that every cuda-gdb has, and no other gdb.
inline constexpr std::string_view cuda_marker_command = "cuda-focus-switch";

std::unique_ptr<GpuBackend> make_cuda_backend();

}  // namespace gpudap::backend
