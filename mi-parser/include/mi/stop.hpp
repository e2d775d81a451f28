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
    /// The program has loaded a library, forked, called exec or made a system call.
    caught_event,
};

/// Says where a GPU exception was raised. The record's frame may lie past that, even in another function.
struct GpuException {
    std::string name;
    std::optional<std::uint64_t> pc;
    std::string function;
    std::optional<SourceLine> source;
};

struct Stop {
    StopReason reason = StopReason::other;
    /// This is a wave if `lane` is set, and otherwise a host thread, even when `gpu_focus` is set.
    std::optional<ThreadId> thread;
    std::optional<Frame> frame;
    /// A stop at a kernel's entry names no breakpoint.
    std::optional<BreakpointNumber> breakpoint;
    std::string signal_name;
    std::string signal_meaning;
    std::optional<int> exit_code;
    std::optional<std::string> return_value;
    std::optional<GpuFocus> gpu_focus;
    std::optional<GpuException> gpu_exception;
    /// The debugger keeps `return_value` in this variable, such as "$1".
    std::string return_variable;
    /// A watchpoint gives these values. There is no old one if the place was only read.
    std::optional<std::string> old_value;
    std::optional<std::string> new_value;
    /// rocgdb names the current lane, and at a breakpoint all the lanes whose condition was true.
    std::optional<std::uint32_t> lane;
    std::vector<std::uint32_t> hit_lanes;
};

/// Reads the results of `*stopped`, or of the `^connected` that opens a GPU core dump.
Stop read_stop(const Value& results);

/// Reads the `exit-code` of a stop or of `=thread-group-exited`, which is octal.
std::optional<int> read_exit_code(const Value& results);

}  // namespace gpudap::mi
