#pragma once

#include <cstdint>
#include <stdexcept>

#include "base/task.hpp"

namespace gpudap::debugger {

enum class RunState : std::uint8_t {
    loaded,
    /// The user has asked for a motion, which may yet be refused.
    resuming,
    running,
    /// The debugger has halted, and the stop pipeline is at work. The user still sees a running program.
    deciding,
    stopped,
    ended,
};

bool is_transition(RunState from, RunState to);

/// The machine holds the state of a run, and lets coroutines wait for it to change.
class RunStateMachine {
public:
    RunState get() const { return state_; }
    bool is(RunState state) const { return state_ == state; }
    /// A transition that does not exist throws std::logic_error. Nobody is woken, so that events can go out first.
    void enter(RunState next);

    /// Every waiter is woken by every change, and must then check again what it waits for.
    Gate::Passage changed();
    void wake_waiters() { changed_.open(); }

private:
    RunState state_ = RunState::loaded;
    Gate changed_;
};

}  // namespace gpudap::debugger
