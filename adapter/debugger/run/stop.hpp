#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/interfaces/stops.hpp"
#include "base/task.hpp"
#include "debugger/context.hpp"
#include "mi/stop.hpp"

namespace gpudap::debugger {

enum class StopReason : std::uint8_t { entry, breakpoint, step, pause, exception, go_to };

/// DAP's word for the reason, which recordings hold too.
std::string_view to_string(StopReason reason);
std::optional<StopReason> parse_stop_reason(std::string_view word);

/// Of the stop that takes back a resume, which is no fault of the program's.
inline constexpr const char* failed_resume_summary = "Could not resume";

struct Stop {
    StopReason reason = StopReason::pause;
    AnyThread thread;
    std::optional<mi::BreakpointNumber> breakpoint;
    /// A few words, for an exception or a change of data.
    std::string summary;
    /// Whole sentences that the user should read; usually none.
    std::string explanation;
    /// After a step out, the debugger's variable that holds what the function returned.
    std::string return_variable;
    /// A console command or a call ran the program, so nobody knows how to take that up again.
    bool ends_unknown_motion = false;
    /// Where a warp reports its own hit: those of its threads that the debugger found to meet the condition.
    std::vector<GpuThread> hits;

    void explain(std::string_view sentences);
};

/// `gpu` is null for plain gdb. A core dump is not `live`.
Stop interpret_stop(const mi::Value& results, const backend::Stops& stops, bool live);

/// The code that a shell would give: the program's own, or 128 plus the number of the signal that ended it.
int exit_code_of(const mi::Stop& stop);

enum class Motion : std::uint8_t { proceed, step_over, step_into, step_out, instruction_over, instruction_into };

struct Resume {
    Motion motion = Motion::proceed;
    /// The thread that a step moves, and for `step_out` the frame that it leaves.
    Context from;
    /// For `proceed`: the debugger steps no GPU thread off its breakpoint. One that only waits at a barrier before the
    /// breakpoint would pass it unseen.
    bool from_host = false;
};

/// Decides which of the debugger's stops the user sees. While it decides, the program counts as running.
class StopPolicy {
public:
    /// Report this stop, or resume in silence.
    using Verdict = std::variant<Stop, Resume>;

    virtual ~StopPolicy() = default;
    /// The user asks to resume. A stop given here is reported instead, and the program does not run.
    virtual Task<std::optional<Stop>> before_resume(Resume request) = 0;
    virtual Task<Verdict> on_stop(Stop stop) = 0;
    /// If so, the request is answered first, and `before_resume` runs while the state is `deciding`.
    virtual bool takes_long_before(const Resume& /*request*/) const { return false; }
    virtual void on_program_ended() {}
};

}  // namespace gpudap::debugger
