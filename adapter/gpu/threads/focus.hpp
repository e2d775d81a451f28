#pragma once

#include <optional>
#include <string>

#include "debugger/debugger.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::gpu {

using backend::GpuThread;

/// The GPU thread that the user is looking at. The focus is ours, and has nothing to do with the debugger's selection.
class Focus {
public:
    explicit Focus(debugger::Debugger& debugger) : debugger_(debugger) {}

    /// At a stop on the host there is no focus until the user picks a GPU thread.
    const std::optional<GpuThread>& thread() const { return thread_; }
    void set(std::optional<GpuThread> thread) { thread_ = thread; }

    /// Finds the resident thread that a command means. If there is none, the Error says what there is to choose from.
    Task<GpuThread> resolve(FocusCommand command);
    /// Finds the thread that a command means in a running kernel's grid, resident or not.
    Task<GpuThread> interpret(FocusCommand command);
    /// Finds the next resident thread from the focus, in the order of the grid. Throws Error at either end.
    Task<GpuThread> neighbour(WalkCommand command);
    /// Says in one sentence for each kernel which of its blocks are resident.
    Task<std::string> describe_residents();

private:
    Task<backend::Kernel> choose_kernel(FocusCommand command);
    Task<std::string> why_missing(GpuThread thread, backend::Kernel kernel);

    debugger::Debugger& debugger_;
    std::optional<GpuThread> thread_;
};

/// Gives the first resident thread of the first running kernel, if there is one.
Task<std::optional<GpuThread>> first_resident_thread(debugger::Debugger& debugger);

}  // namespace gpudap::gpu
