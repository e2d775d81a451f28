#pragma once

#include <memory>
#include <string_view>

#include "backend/backend.hpp"

namespace gpudap::backend {

/// An MI command that rocgdb has had since ROCm 5.4, and no other gdb.
inline constexpr std::string_view rocm_marker_command = "lane-info";
/// Since ROCm 10.1.
inline constexpr std::string_view hip_error_command = "catch-hiperr";

std::unique_ptr<GpuBackend> make_rocm_backend(bool catches_api_errors);

}  // namespace gpudap::backend
