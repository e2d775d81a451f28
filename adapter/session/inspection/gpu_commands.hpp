// Carries out the `gpu` commands, wherever they come from: the console, a watch, the GPU scope or a `gpu/...` request.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "gpu/diagnosis/diagnosis.hpp"
#include "gpu/views/outline.hpp"

namespace gpudap::session {

class Debuggee;

struct FocusResult {
    backend::GpuThread thread;
    std::string name;
};

struct GotoResult {
    backend::GpuThread thread;
    /// If not, it was there already, and has the focus.
    bool running = false;
    std::string text;
};

struct WarpLayout {
    gpu::BlockLayout block;
    std::size_t warp = 0;
};

/// The string is the help.
using GpuResult = std::variant<std::string, FocusResult, gpu::ListedThreads::Entries, std::vector<gpu::KernelLocations>,
                               std::vector<gpu::KernelResidency>, gpu::BlockLayout, WarpLayout, gpu::Across,
                               gpu::Dumped, GotoResult, gpu::Diagnosis>;

/// `frame` is the one that the editor shows. Throws Error.
Task<GpuResult> run_gpu_command(Debuggee& debuggee, gpu::Command command, debugger::Context frame, Work& work);

/// Gives the diagnosis that came with this stop, or else makes one.
Task<gpu::Diagnosis> explain_stop(Debuggee& debuggee);
/// `frame` if it is on the GPU, and else the innermost of the focus or of any resident thread. Throws Error.
Task<debugger::Context> gpu_frame(Debuggee& debuggee, debugger::Context frame);

gpu::Outline outline_of(const GpuResult& result);

}  // namespace gpudap::session
