// These functions tell where the resident threads are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/threads/index_set.hpp"
#include "gpu/threads/users_lines.hpp"

namespace gpudap::gpu {

struct CodePlace {
    std::optional<mi::SourceLine> source;
    /// The function is set only for code that has no line.
    std::string function;

    bool operator==(const CodePlace&) const = default;
};

/// The text looks like "reduce.cu:24" or "clock64 (no source line)".
std::string to_string(const CodePlace& place);

struct KernelResidency {
    backend::Kernel kernel;
    IndexSet resident_blocks;
};

/// A thread set holds the same threads in each of its blocks.
struct ThreadSet {
    IndexSet blocks;
    IndexSet threads;
};

struct PlaceGroup {
    CodePlace place;
    std::uint64_t thread_count = 0;
    std::vector<ThreadSet> sets;
};

struct KernelLocations {
    KernelResidency residency;
    std::uint64_t thread_count = 0;
    /// The largest comes first.
    std::vector<PlaceGroup> places;
};

struct Lane {
    enum class State : std::uint8_t { active, divergent, exited };

    backend::Dim3 thread;
    State state = State::exited;
    CodePlace place;
};

std::string_view to_string(Lane::State state);

struct Warp {
    std::uint64_t number = 0;
    /// A block's last warp may have fewer lanes than the others.
    std::vector<Lane> lanes;
};

struct BlockLayout {
    backend::Kernel kernel;
    backend::Dim3 block;
    std::vector<Warp> warps;
};

Task<std::optional<backend::Kernel>> find_kernel(debugger::Debugger& debugger, backend::GpuThread thread);
/// This finds the thread's kernel, and throws Error if that is not running.
Task<backend::Kernel> kernel_of(debugger::Debugger& debugger, backend::GpuThread thread);
Task<IndexSet> resident_blocks(debugger::Debugger& debugger, backend::Kernel kernel);
Task<std::vector<KernelResidency>> list_kernels(debugger::Debugger& debugger);
/// This groups the runs by source line, with the largest group first.
Task<std::vector<PlaceGroup>> gather_runs(debugger::Debugger& debugger, backend::Kernel kernel,
                                          const std::vector<backend::ThreadRun>& runs);
Task<std::vector<KernelLocations>> locate_threads(debugger::Debugger& debugger, const Placements& placements,
                                                  Work& work);
/// This surveys the block that this thread is in.
Task<BlockLayout> survey_block(debugger::Debugger& debugger, backend::GpuThread thread, const Placements& placements);

}  // namespace gpudap::gpu
