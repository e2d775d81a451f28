// Reads NVIDIA's instructions as cuda-gdb prints them, such as "@P0 ST.E desc[UR4][R4.64+0x10],R10".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "backend/operation.hpp"

namespace gpudap::backend {

Flow flow_of_sass(std::string_view instruction);
std::optional<Access> access_of_sass(std::string_view instruction);
/// The outputs err towards more registers.
Operation operation_of_sass(std::string_view instruction);
/// This reads the word of an mbarrier, as sm_90 and later lay it out.
PhaseState read_mbarrier(std::uint64_t word);

}  // namespace gpudap::backend
