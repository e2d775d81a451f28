#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/event_loop.hpp"
#include "base/task_scope.hpp"
#include "debugger/debugger.hpp"

namespace gpudap::session {

/// One look at waiting threads cannot tell a stuck kernel from a slow one. So the first halt of such a pause is kept
/// from the user, and the program runs a moment more before it is paused again.
class SecondLook {
public:
    /// A recording has its halts already, and so is not `timed`.
    SecondLook(EventLoop& loop, debugger::RunControl& run, bool is_timed)
        : run_(run), timer_(loop), is_timed_(is_timed) {}

    /// This holds from `plan` until the next halt that would be a stop.
    bool is_under_way() const { return first_look_.has_value(); }
    void plan(std::string fingerprint) { first_look_ = std::move(fingerprint); }
    /// The program must be stopped. `on_failure` runs if it cannot be resumed.
    void start(debugger::AnyThread thread, std::function<void()> on_failure);
    /// The result is the first look's fingerprint, if there was one.
    std::optional<std::string> finish();

private:
    Task<> run_on(debugger::AnyThread thread, std::function<void()> on_failure);

    debugger::RunControl& run_;
    Timer timer_;
    bool is_timed_;
    std::optional<std::string> first_look_;
    TaskScope tasks_;
};

}  // namespace gpudap::session
