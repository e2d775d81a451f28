// Every layer speaks of a GPU in these words: device, kernel, block, warp, lane, thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mi/gpu.hpp"

namespace gpudap::backend {

using mi::Dim3;

/// Names one GPU thread for as long as it is resident.
struct GpuThread {
    int device = 0;
    /// The number names one launch, not one function.
    std::int64_t kernel = 0;
    Dim3 block;
    Dim3 thread;

    bool operator==(const GpuThread&) const = default;
};

/// A thread and where on the hardware it runs.
struct GpuPlace {
    GpuThread thread;
    std::optional<int> sm;
    /// The slot is the warp's place on its SM, which says nothing about the warp's number in its block.
    std::optional<int> slot;
    /// A masked thread waits while its warp runs another branch, and the debugger shows the warp's place as its own.
    bool is_masked = false;
    /// Only a kernel that was launched with clusters has these.
    std::optional<Dim3> cluster;
    std::optional<Dim3> cluster_dim;
};

struct Kernel {
    int device = 0;
    std::int64_t id = 0;
    /// The debugger layer shortens this, as far as the running kernels stay distinct.
    std::string name;
    Dim3 grid_dim;
    Dim3 block_dim;
    std::uint32_t warp_size = 1;
    std::string whole_name;
    /// This is the driver's own number for the launch, if the debugger tells it.
    std::optional<std::int64_t> grid;
};

/// A run of blocks, x fastest.
struct BlockRange {
    Dim3 first;
    Dim3 last;
};

/// Threads of one kernel that are all at one instruction, x fastest. The run may span blocks.
struct ThreadRun {
    GpuThread first;
    GpuThread last;
    std::uint64_t address = 0;
    std::uint64_t count = 1;
    std::optional<mi::SourceLine> source;
};

/// The lanes of a warp that have not exited.
struct WarpLanes {
    /// The member is any one of the warp's threads.
    Dim3 member;
    std::vector<std::size_t> active;
    /// The divergent lanes wait while the active ones run another branch.
    std::vector<std::size_t> divergent;
    Dim3 block;
    /// The active lanes stand at this address.
    std::optional<std::uint64_t> address;
};

struct LanePosition {
    Dim3 thread;
    std::uint64_t address = 0;
};

/// Where an instruction sends a thread, or keeps it.
struct Flow {
    enum class Kind : std::uint8_t {
        onwards,
        jump,
        /// The thread waits for the whole block, and meanwhile shows the next instruction's address.
        barrier,
        exit,
        return_to_caller,
    };

    Kind kind = Kind::onwards;
    /// A computed jump has no target. A target may count from the start of the function.
    std::optional<std::uint64_t> target;
    /// A thread may go on to the next instruction instead.
    bool is_conditional = false;
    /// Such a target counts from the instruction itself.
    bool is_relative = false;
};

enum class MemorySpace : std::uint8_t {
    /// This is the host's memory or the device's global memory, whichever has the address.
    unified,
    global,
    shared,
    local,
    constant,
    parameter,
    /// This is whichever of the device's spaces a GPU thread reaches at the address.
    generic,
};

struct Fault {
    enum class Kind : std::uint8_t {
        illegal_address,
        out_of_range,
        misaligned,
        failed_assert,
        trap,
        stack_overflow,
        other
    };

    Kind kind = Kind::other;
    /// The name is the debugger's own.
    std::string name;
    /// The thread is in the warp that faulted, but may not be the one at fault.
    GpuThread thread;
    /// These three place the instruction at fault, which the warp may have left behind. Each may be missing.
    std::optional<std::uint64_t> address;
    std::string function;
    std::optional<mi::SourceLine> source;
    /// They may place the instruction after it instead.
    bool may_be_one_past = false;
};

/// The debugger lists this exception for one thread, which is now at the address.
struct RaisedFault {
    Fault::Kind kind = Fault::Kind::other;
    std::string name;
    GpuThread thread;
    std::uint64_t address = 0;
};

/// A call of the host's that the GPU's runtime has refused.
struct ApiError {
    std::string call;
    std::string code;
    std::string meaning;
    /// The call only fetches the error of an earlier one.
    bool is_echo = false;
    /// The driver may give a fuller reason of its own.
    std::string reason;
    /// Frameworks catch this, free their caches and try again.
    bool is_failed_allocation = false;
};

/// What an instruction does to memory.
struct Access {
    bool writes = false;
    std::uint64_t size = 4;
    MemorySpace space = MemorySpace::generic;
    /// The address is an expression on a thread's registers.
    std::string address;
};

enum class ApiErrors : std::uint8_t { warn, hide, stop };

/// How the threads that meet a breakpoint's condition are found.
enum class SearchMode : std::uint8_t {
    /// Probes test the condition on the GPU. Where there is none, coordinates and proved indices rule threads out.
    exact,
    /// The host tests every thread.
    exhaustive,
    /// The debugger evaluates its own conditions.
    debugger,
};

struct GpuOptions {
    bool break_on_launch = false;
    ApiErrors api_errors = ApiErrors::warn;
    SearchMode search = SearchMode::exact;
    bool uses_probes = true;
    /// A pause that finds threads waiting lets the program run a moment more, to see whether they get on.
    bool looks_twice = true;
    /// Each launch waits for its kernel.
    bool launches_block = false;
    bool stops_at_nans = false;
};

}  // namespace gpudap::backend
