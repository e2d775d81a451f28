// A launch that fitted must still fit, and as many blocks must be resident, on which a cooperative launch depends.
#pragma once

#include <map>
#include <string>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// The keys are the names of kernels.
using RegisterLimits = std::map<std::string, int, std::less<>>;

RegisterLimits register_limits_of(const Cubin& original);
/// This finds the kernels that need too many registers, and how many each may have.
RegisterLimits exceeded_register_limits(const Cubin& probed, const Cubin& original);
/// This gives the module's text with a directive for each of those kernels.
std::string with_register_limits(const PtxModule& module, const RegisterLimits& limits);

/// This is known only of code that was built with -G, or is separable.
bool has_recursion(const Cubin& cubin);
/// The driver gives a kernel the stack that it needs, unless a recursion leaves that to the program's own limit.
void require_same_recursive_frames(const Cubin& probed, const Cubin& original);
/// This refuses a module that lacks one of the original's kernels, or in which one needs more of the GPU.
void require_same_kernels(const Cubin& probed, const Cubin& original);

}  // namespace gpudap::backend::probes
