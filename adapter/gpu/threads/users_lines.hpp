// The debugger shows a thread at the innermost line of its next instruction. Users want their own line, and for a
// thread that has faulted or waits, the line at which that happened.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/threads/warp_runs.hpp"

namespace gpudap::gpu {

/// A warp shows past the instruction at which it has faulted or waits. A rewind takes one of its frames back there.
struct Rewind {
    int frame = 0;
    std::uint64_t address = 0;
    /// This is the innermost line at that address.
    std::optional<mi::SourceLine> source;
};

/// A diagnosis places the lanes of a warp so.
struct Placement {
    std::optional<mi::SourceLine> users_line;
    std::optional<Rewind> rewind;
};
using Placements = std::map<WarpAt, Placement>;

/// This adds the inlined calls to a stack, after any rewind.
Task<std::vector<mi::Frame>> complete_stack(debugger::Debugger& debugger, std::vector<mi::Frame> stack,
                                            std::optional<Rewind> rewind = std::nullopt);
/// This does that for a thread's whole stack, which is empty if a recording lacks it.
Task<std::vector<mi::Frame>> complete_stack_of(debugger::Debugger& debugger, backend::GpuThread thread,
                                               std::optional<Rewind> rewind = std::nullopt);
std::optional<mi::SourceLine> users_line_in(debugger::Debugger& debugger, const std::vector<mi::Frame>& stack);

/// This gives each run the user's innermost line, where it has one. Runs may be split for that.
Task<std::vector<backend::ThreadRun>> with_users_lines(debugger::Debugger& debugger, backend::Kernel kernel,
                                                       std::vector<backend::ThreadRun> runs,
                                                       const Placements& placements);

}  // namespace gpudap::gpu
