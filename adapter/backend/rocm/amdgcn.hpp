// Reads AMD's instructions as LLVM prints them, such as "global_store_dword v[4:5], v1, off offset:16".
#pragma once

#include <optional>
#include <string_view>

#include "backend/gpu_types.hpp"
#include "backend/operation.hpp"

namespace gpudap::backend {

Flow flow_of_amdgcn(std::string_view instruction);
Operation operation_of_amdgcn(std::string_view instruction);
std::optional<Access> access_of_amdgcn(std::string_view instruction);

}  // namespace gpudap::backend
