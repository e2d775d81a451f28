// How a GPU thread is presented.
#pragma once

#include <string>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// As in "block (2,0,0) thread (37,0,0)".
std::string describe_position(const backend::GpuThread& thread);

/// Its kernel's name and its position.
Task<std::string> name_of(debugger::Debugger& debugger, backend::GpuThread thread);

/// Its coordinates, its kernel's shape and its place on the hardware. What is unknown is left out.
Task<std::vector<debugger::Variable>> facts_about(debugger::Debugger& debugger, backend::GpuThread thread);

}  // namespace gpudap::gpu
