#pragma once

#include <optional>

#include "base/task.hpp"
#include "debugger/run/motion.hpp"
#include "debugger/run/stop.hpp"

namespace gpudap::debugger {

/// The debugger has halted the program. Whether the user sees that as a stop is for the pipeline to decide.
struct Halt {
    /// The user would be shown this if nothing changed it.
    Stop stop;
    /// The halt is no reason to stop, as when the adapter has interrupted the program for its own ends.
    bool is_hidden = false;
};

/// A handler is the pipeline's stage for breakpoint hits. Debuggers report hits in different ways, so each run has the
/// handler that suits its debugger. The calls come in the order in which they are declared here.
class HitHandler {
public:
    virtual ~HitHandler() = default;

    /// If so, its stops are shown exactly as it gives them, and no step is taken up again.
    virtual bool dictates_stops() const { return false; }
    /// If so, the debugger gets the very command that the user asked for, and no other that would do the same.
    virtual bool dictates_command(const Motion& /*motion*/) const { return false; }
    /// If so, the user's request is answered first, and the next two run while the program seems to.
    virtual bool takes_long_before(const Motion& /*motion*/) const { return false; }
    /// The result is a stop that the user must see before anything moves, such as that of a thread which already waits.
    virtual Task<std::optional<Stop>> stop_owed_before(const Motion& /*motion*/) { co_return std::nullopt; }
    virtual Task<> before_motion(const Motion& /*motion*/) { co_return; }
    /// This is called before each resume of a motion.
    virtual Task<> before_resume(const Motion& /*motion*/) { co_return; }

    /// This counts the hits of a halt, prints their log messages, and says whether the program should go on as if
    /// nothing had happened. If not, the halt's stop is left naming the thread and the breakpoint that want it.
    virtual Task<bool> passes(Halt& halt, const Motion& motion) = 0;
    /// The program is about to go on from this halt, which would release any thread that waits at a breakpoint. This
    /// gives the stop for such a thread.
    virtual Task<std::optional<Stop>> stop_owed_after(const Halt& /*halt*/, const Motion& /*motion*/) {
        co_return std::nullopt;
    }
    virtual bool proceeds_from_host(const Halt& /*halt*/) const { return false; }

    virtual Task<> before_report(Stop& /*stop*/) { co_return; }
    virtual void on_program_ended(bool /*was_killed*/) {}
};

}  // namespace gpudap::debugger
