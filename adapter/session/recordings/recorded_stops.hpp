// What a recording holds of each stop that the user saw, and how a replay shows the same stops.
#pragma once

#include <optional>

#include "debugger/debugger.hpp"
#include "recording/replay_link.hpp"
#include "session/recordings/run_recorder.hpp"
#include "session/sources/sources.hpp"

namespace gpudap::session {

/// Reads the stop's threads, stacks, locals and sources, whether or not the client goes on to ask for them.
/// What cannot be read is recorded as the error that it gave.
Task<> record_stop(debugger::Debugger& debugger, debugger::Stop stop, RunRecorder& recorder, Sources& sources);

/// Shows each stop in the thread and for the reason that the recorded run did, whichever policy decided that.
class RecordedStopPolicy final : public debugger::StopPolicy {
public:
    explicit RecordedStopPolicy(const recording::ReplayLink& replay) : replay_(replay) {}

    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume request) override;
    Task<Verdict> on_stop(debugger::Stop stop) override;

private:
    std::optional<debugger::Stop> next_shown();

    const recording::ReplayLink& replay_;
    std::size_t shown_so_far_ = 0;
};

}  // namespace gpudap::session
