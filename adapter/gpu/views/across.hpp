#pragma once

#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/commands/command.hpp"
#include "gpu/views/pattern.hpp"

namespace gpudap::gpu {

struct Across {
    AcrossCommand command;
    backend::Kernel kernel;
    /// The thread whose warp or block it is, and the function that each value was read in.
    backend::GpuThread origin;
    std::string function;
    /// One for each thread, in order.
    std::vector<Sample> samples;
    Pattern pattern;
};

/// Evaluates an expression in every thread around a GPU frame. Throws Error.
Task<Across> read_across(debugger::Debugger& debugger, debugger::Context frame, AcrossCommand command, Work& work);

}  // namespace gpudap::gpu
