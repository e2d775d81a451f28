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
    /// The values come from this thread's warp or block, and each was read in this function.
    backend::GpuThread origin;
    std::string function;
    /// Each thread has one sample, in order.
    std::vector<Sample> samples;
    Pattern pattern;
};

/// This evaluates an expression in every thread around a GPU frame, and throws Error if it assigns or calls.
Task<Across> read_across(debugger::Debugger& debugger, debugger::Context frame, AcrossCommand command, Work& work);

}  // namespace gpudap::gpu
