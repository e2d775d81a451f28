// These functions describe a GPU thread to the user.
#pragma once

#include <string>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

using debugger::describe_position;

/// A thread is named by its kernel and its position.
Task<std::string> name_of(debugger::Debugger& debugger, backend::GpuThread thread);

/// Lists a thread's coordinates, its kernel's shape and its place on the hardware. What is unknown is left out.
Task<std::vector<debugger::Variable>> facts_about(debugger::Debugger& debugger, backend::GpuThread thread);

}  // namespace gpudap::gpu
