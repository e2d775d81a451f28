#include "debugger/run/run_state.hpp"

#include <fmt/format.h>

#include <array>

namespace gpudap::debugger {

bool is_transition(RunState from, RunState to) {
    using enum RunState;
    switch (to) {
        case loaded: return false;
        case resuming: return from == stopped;
        // A stopped program starts to run without our doing when the console runs it.
        case running: return from != running && from != ended;
        // A core dump is never resumed, and a call at a stop can run into a breakpoint.
        case deciding: return from != deciding && from != ended;
        case stopped: return from == deciding || from == resuming;
        case ended: break;
    }
    return true;
}

void RunStateMachine::enter(RunState next) {
    constexpr std::array names{"loaded", "resuming", "running", "deciding", "stopped", "ended"};
    if (!is_transition(state_, next))
        throw std::logic_error(fmt::format("A run cannot go from {} to {}.", names.at(static_cast<std::size_t>(state_)),
                                           names.at(static_cast<std::size_t>(next))));
    state_ = next;
}

Gate::Passage RunStateMachine::changed() {
    changed_.shut();
    return changed_.pass();
}

}  // namespace gpudap::debugger
