#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/interfaces/stops.hpp"
#include "debugger/breakpoints/breakpoint_status.hpp"
#include "debugger/context.hpp"
#include "mi/stop.hpp"

namespace gpudap::debugger {

enum class StopReason : std::uint8_t { entry, breakpoint, step, pause, exception, go_to };

/// The text is DAP's word for the reason, which recordings hold too.
std::string_view to_string(StopReason reason);
std::optional<StopReason> parse_stop_reason(std::string_view word);

/// This summary marks the stop that takes back a resume, which is no fault of the program's.
inline constexpr const char* failed_resume_summary = "Could not resume";

/// A pause may look twice at a kernel in which threads wait, to see whether they get on.
enum class Movement : std::uint8_t { unknown, none, some };

struct Stop {
    StopReason reason = StopReason::pause;
    AnyThread thread;
    std::optional<mi::BreakpointNumber> breakpoint;
    /// An exception or a change of data gets a few words here.
    std::string summary;
    /// The user should read these whole sentences. Most stops have none.
    std::string explanation;
    /// After a step out, this variable of the debugger's holds what the function returned.
    std::string return_variable;
    /// Where a warp reports its own hit, these are the threads that the debugger found to meet the condition.
    std::vector<GpuThread> hits;
    /// A line that begins with a call inlined from the toolkit has no code outside that call. A step shows such a line
    /// by leaving out the call's frames.
    bool hides_inlined_toolkit = false;
    struct Signal {
        std::string name;
        std::string meaning;
    };
    /// The debugger's own record of the halt names these. A stop that the adapter has made has neither.
    std::string function;
    std::optional<mi::SourceLine> line;
    /// The name is empty unless the debugger halted for a signal.
    Signal signal;

    Movement movement = Movement::unknown;
    /// The GPU has faulted or found a bad number, at this stop's line and function, but has no thread to show.
    bool is_fault_without_thread = false;
    /// A monitor has raised an alarm in the thread, at this stop's line and function.
    bool is_alarm = false;
    /// The debugger has no number for a data breakpoint on the GPU.
    std::optional<BreakpointId> gpu_data_breakpoint;
    /// One of several processes has ended. That is a stop only if it has cut a step short.
    bool is_end_of_other_process = false;

    /// This makes it a stop for the program's own signal.
    void show_signal();
    void explain(std::string_view sentences);
};

/// `gpu` is null for plain gdb. A core dump is not `live`.
Stop interpret_stop(const mi::Value& results, const backend::Stops& stops, bool live);

/// A name that is no signal's gives 0.
int signal_number(std::string_view name);
std::string signal_name(int number);

/// The code is the one that a shell would give: the program's own, or 128 plus the signal that ended it.
int exit_code_of(const mi::Stop& stop);

}  // namespace gpudap::debugger
