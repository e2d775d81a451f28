// Triton inlines its own functions, such as `tl.sum`, and its lines do not say where they were called.
#pragma once

#include <cstddef>
#include <map>
#include <string_view>

#include "backend/cuda/probes/monitors/value_flow.hpp"

namespace gpudap::backend::probes {

bool is_of_tritons_library(std::string_view file);

/// For each instruction of such a function, this gives the user's instruction that has computed its latest input.
std::map<std::size_t, std::size_t> inputs_of_tritons_library(const PtxModule& module, const PtxFunction& function,
                                                             const ValueFlow& flow);

}  // namespace gpudap::backend::probes
