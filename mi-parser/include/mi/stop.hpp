#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mi/frame.hpp"
#include "mi/gpu.hpp"
#include "mi/ids.hpp"
#include "mi/value.hpp"

namespace gpudap::mi {

enum class StopReason : std::uint8_t {
    /// The record has no reason, or one that is not listed here.
    other,
    breakpoint,
    watchpoint,
    step_ended,
    function_finished,
    signal,
    exited,
    killed_by_signal,
};

/// Where a GPU exception was raised. The stop's frame may lie past it, even in another function.
struct GpuException {
    std::string name;
    std::optional<std::uint64_t> pc;
    std::string function;
    std::optional<SourceLine> source;
};

struct Stop {
    StopReason reason = StopReason::other;
    /// A host thread, even when `gpu_focus` is set; but a wave if `lane` is.
    std::optional<ThreadId> thread;
    std::optional<Frame> frame;
    /// Missing at a kernel-entry stop.
    std::optional<BreakpointNumber> breakpoint;
    std::string signal_name;
    std::string signal_meaning;
    std::optional<int> exit_code;
    std::optional<std::string> return_value;
    std::optional<GpuFocus> gpu_focus;
    std::optional<GpuException> gpu_exception;
    /// The debugger's variable that holds `return_value`, such as "$1".
    std::string return_variable;
    /// What a watchpoint saw. There is no old value if it was only read.
    std::optional<std::string> old_value;
    std::optional<std::string> new_value;
    /// From rocgdb: the current lane, and at a breakpoint all those whose condition was true.
    std::optional<std::uint32_t> lane;
    std::vector<std::uint32_t> hit_lanes;
};

/// Reads the results of `*stopped`, or of the `^connected` that opens a GPU core dump.
Stop read_stop(const Value& results);

/// Reads the `exit-code` of a stop or of `=thread-group-exited`, which is octal.
std::optional<int> read_exit_code(const Value& results);

}  // namespace gpudap::mi
