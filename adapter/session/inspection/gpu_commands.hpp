// All `gpu` commands are carried out here, whether from the console, a watch, the GPU scope or a `gpu/...` request.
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
    /// If this is false, the thread was there already, and has the focus.
    bool running = false;
    std::string text;
};

struct WatchResult {
    std::string text;
    /// A kernel may have written there already, and a restart would find that write.
    bool needs_restart = false;
};

struct WarpLayout {
    gpu::BlockLayout block;
    std::size_t warp = 0;
};

/// The string is the help.
using GpuResult = std::variant<std::string, FocusResult, gpu::ListedThreads::Entries, std::vector<gpu::KernelLocations>,
                               std::vector<gpu::KernelResidency>, gpu::BlockLayout, WarpLayout, gpu::Across,
                               gpu::Dumped, gpu::Found, GotoResult, gpu::Diagnosis, WatchResult>;

/// `frame` is the one that the editor shows. A command that fails throws Error.
Task<GpuResult> run_gpu_command(Debuggee& debuggee, gpu::Command command, debugger::Context frame, Work& work);

/// This returns the diagnosis that came with the stop, or else makes one.
Task<gpu::Diagnosis> explain_stop(Debuggee& debuggee);
/// The result is `frame` if that is on the GPU, and else the innermost frame of the focus or of any resident thread.
/// With none of those, this throws Error.
Task<debugger::Context> gpu_frame(Debuggee& debuggee, debugger::Context frame);

gpu::Outline outline_of(const GpuResult& result);

}  // namespace gpudap::session
