#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "debugger/context.hpp"
#include "debugger/run/stop.hpp"
#include "mi/frame.hpp"

namespace gpudap::debugger {

enum class MotionKind : std::uint8_t { proceed, step_over, step_into, step_out, instruction_over, instruction_into };

/// A resume is one command that lets the program run.
struct Resume {
    MotionKind kind = MotionKind::proceed;
    /// This is the thread that a step moves, and for `step_out` the frame that it leaves.
    Context from;
    /// With this, a `proceed` steps no GPU thread off its breakpoint. A thread that only waits at a barrier just before
    /// the breakpoint would otherwise pass it unseen.
    bool from_host = false;
};

/// A position says where a thread stands, as far as a step cares.
struct StepPosition {
    std::size_t depth = 0;
    std::optional<mi::SourceLine> line;
    std::optional<std::uint64_t> address;
    /// The depth and the line leave out this many innermost frames, which are inlined from the toolkit.
    std::size_t hidden_frames = 0;
    /// No step ends in the detour of an entry hold.
    bool is_in_detour = false;
};

/// A motion lasts from the user's request up to the next stop. The program may halt and be resumed many times on the
/// way. A run has one motion at a time, and `RunControl` holds it.
struct Motion {
    Resume asked;
    Resume last_sent;
    /// The client asked for it, and so need not be told that the program runs.
    bool is_requested = false;
    /// A console command or a call set the program going, so we cannot take that up again after a halt.
    bool is_from_console = false;

    /// A step has an origin unless its thread's stack could not be read.
    std::optional<StepPosition> origin;
    bool was_taken_up_again = false;
    int times_overtaken = 0;
    /// The stop that the motion starts from showed no frames that are inlined from the toolkit.
    bool hid_inlined_toolkit = false;
    bool passes_toolkit = false;
    /// The step has passed this many lines in the toolkit's headers.
    int toolkit_lines = 0;
    /// The step has returned into a header, so any line of the user's ends it.
    bool has_left_origin = false;
    /// The adapter began this step itself, at the debugger's halt at a kernel's entry.
    bool ends_as_breakpoint = false;
    /// The thread is being taken out of a probe, either before a step by instruction or to be shown in this stop.
    bool leaves_probe_first = false;
    std::optional<Stop> stop_behind_probe;
    /// These sentences tell of the hits that a step has passed, and go with the stop that ends it.
    std::string notes;

    bool is_step() const { return asked.kind != MotionKind::proceed; }
    bool is_by_instruction() const {
        return asked.kind == MotionKind::instruction_over || asked.kind == MotionKind::instruction_into;
    }
    bool is_plain_run() const { return !is_step() && !is_from_console; }
    std::optional<GpuThread> stepped_gpu_thread() const {
        const GpuThread* const thread = asked.from.gpu_thread();
        return is_step() && thread != nullptr ? std::optional(*thread) : std::nullopt;
    }
};

}  // namespace gpudap::debugger
