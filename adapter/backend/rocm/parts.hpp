// These make the parts of the backend for rocgdb. They were written from its source and tests, and docs/amd.md says
// what has been run.
#pragma once

#include <memory>
#include <string_view>

#include "backend/backend.hpp"
#include "backend/rocm/waves.hpp"

namespace gpudap::backend {

/// rocgdb has had this MI command since ROCm 10.1.
inline constexpr std::string_view hip_error_command = "catch-hiperr";

std::unique_ptr<Threads> make_rocm_threads(std::shared_ptr<Waves> waves);
std::unique_ptr<Residency> make_rocm_residency(std::shared_ptr<Waves> waves);
std::unique_ptr<Memory> make_rocm_memory();
std::unique_ptr<Storage> make_rocm_storage();
std::unique_ptr<Instructions> make_rocm_instructions();
std::unique_ptr<Stops> make_rocm_stops(std::shared_ptr<Waves> waves);
std::unique_ptr<Messages> make_rocm_messages();
std::unique_ptr<Locations> make_rocm_locations();
std::unique_ptr<Setup> make_rocm_setup(bool catches_api_errors);
std::unique_ptr<Toolchain> make_rocm_toolchain();

}  // namespace gpudap::backend
