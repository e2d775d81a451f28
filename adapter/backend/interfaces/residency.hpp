#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/gpu_types.hpp"
#include "base/task.hpp"
#include "link/channel.hpp"
#include "mi/command.hpp"

namespace gpudap::backend {

/// Lists what is resident on the GPU. Each coroutine may move the debugger's selection.
class Residency {
public:
    virtual ~Residency() = default;

    virtual Task<std::vector<Kernel>> kernels(link::Channel& channel) = 0;
    /// Gives the grid with which the kernel was launched, which the debugger may list wrongly.
    virtual Task<Dim3> launched_grid(link::Channel& /*channel*/, Kernel kernel) { co_return kernel.grid_dim; }
    virtual Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) = 0;
    virtual Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                                     std::optional<Dim3> block) = 0;
    virtual Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel, std::optional<Dim3> block) = 0;
    /// Lists the threads of these blocks whose warps have raised an exception. The list is empty if the debugger tells
    /// of a fault only by halting.
    virtual Task<std::vector<RaisedFault>> raised_faults(link::Channel& /*channel*/, Kernel /*kernel*/,
                                                         std::vector<Dim3> /*blocks*/) {
        co_return std::vector<RaisedFault>();
    }
    /// Gives an expression for the bytes of dynamic shared memory that the selected thread's launch asked for. There
    /// is none if the size cannot be read on this device.
    virtual Task<std::optional<std::string>> dynamic_shared_size(link::Channel& /*channel*/, int /*device*/) {
        co_return std::nullopt;
    }

    /// Asks where each lane of the selected warp is, which is cheap however large the grid. A debugger that gives a
    /// masked lane no address of its own has no such command.
    virtual std::optional<mi::Command> list_lanes() const { return std::nullopt; }
    virtual std::vector<LanePosition> read_lanes(const mi::Value& /*results*/) const { return {}; }
};

}  // namespace gpudap::backend
