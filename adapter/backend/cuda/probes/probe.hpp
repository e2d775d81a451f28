// A probe is code that is added to a kernel at a breakpoint's line, and that tests the condition in every thread. A
// warp in which it holds, or is in doubt, takes a detour called the *gate*. A breakpoint at the gate therefore halts
// the GPU only for warps that matter. With no breakpoint there, a probe halts nothing. docs/probes.md has the whole
// design.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "expr/types.hpp"
#include "mi/frame.hpp"

namespace gpudap::backend::probes {

/// A place is a line, or the name of a function.
using BreakpointPlace = std::variant<mi::SourceLine, std::string>;

struct ProbeRequest {
    BreakpointPlace place;
    /// An empty condition always holds.
    std::string condition;
    /// A logpoint writes a record for each thread that meets the condition, and sends to the gate only a warp that has
    /// a thread in doubt. None of that warp is logged.
    bool is_logpoint = false;
    std::vector<std::string> logged_expressions;
};

struct Probe {
    /// This is an index into the requests.
    std::size_t request = 0;
    /// The function's name is mangled, and the addresses count from its start.
    std::string function;
    /// The debugger puts the user's breakpoint here. That is `start`, unless another probe comes first.
    std::uint64_t breakpoint_address = 0;
    std::uint64_t start = 0;
    std::uint64_t gate = 0;
    /// The program's own code goes on here.
    std::uint64_t end = 0;

    /// This device variable starts with a count of 8 bytes. For a logpoint, that counts every match outside the gate,
    /// and the records follow. For any other probe, it counts the matches that have passed the gate.
    std::string data_symbol;
    std::vector<expr::Type> logged_types;
};

/// The breakpoint has no probe in this function, so the host must search there.
struct RefusedProbe {
    std::size_t request = 0;
    std::string function;
    /// The reason is a clause that can follow "because".
    std::string reason;
};

struct ProbeOptions {
    /// The names of the device variables start with this, which should be unique in the process.
    std::string prefix = "gpu_dap";
    /// Further matches of a logpoint are only counted.
    std::size_t log_capacity = 4096;
};

/// Probes read through pointers only in shared memory, in their function's own frame, and in the ranges that the
/// module's table lists. The table is a device variable of 8-byte words: the number of ranges, and then the start and
/// the size of each, in the order of their starts. It is empty at first.
inline constexpr std::size_t most_readable_ranges = 4096;
inline std::string readable_ranges_symbol(const ProbeOptions& options) {
    return options.prefix + "_readable";
}

}  // namespace gpudap::backend::probes
