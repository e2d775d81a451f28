// These functions describe a GPU thread to the user.
#pragma once

#include <string>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

using debugger::describe_position;

/// A thread is named by its kernel and its position.
std::string thread_name(const std::string& kernel, const backend::GpuThread& thread);
Task<std::string> name_of(debugger::Debugger& debugger, backend::GpuThread thread);

/// Lists a thread's coordinates, its kernel's shape and its place on the hardware. What is unknown is left out.
/// The names of the kernel and of the frame's function are given whole, where they are shown shortened elsewhere.
Task<std::vector<debugger::Variable>> facts_about(debugger::Debugger& debugger, backend::GpuThread thread, int frame);

}  // namespace gpudap::gpu
