#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "recording/recording.hpp"
#include "recording/replay_link.hpp"
#include "session/launch/connection.hpp"

namespace gpudap::cli {

/// Runs the real adapter on a recording: its stop policies decide every halt again, and only the debugger is replayed.
/// The recording is let out in stretches, so that each request meets the program in the state that it met it in then.
class Playback {
public:
    /// `path` names the recording, which is read whole.
    explicit Playback(const std::string& path);
    Playback(const Playback&) = delete;
    Playback& operator=(const Playback&) = delete;

    const std::string& path() const { return path_; }
    const recording::Recording& recording() const { return *recording_; }
    /// Gives the position of the first entry of that kind at or after `from`, or else the number of entries.
    std::size_t find(recording::Entry::Kind kind, std::size_t from) const;

    /// Launches what the recorded run launched, whatever is asked for, and reports no progress, which no recording
    /// holds. The playback must outlive the connector.
    session::Connector connector();
    /// Does what the user did, and lets out all that the debugger said before the position `until`. `run_until_idle`
    /// runs the adapter's event loop until the loop has nothing left to do.
    void advance(std::size_t until, const Callback& act, const Callback& run_until_idle);
    /// Gives a phrase for each command that the adapter has sent and the recording lacks.
    std::vector<std::string> missing_commands() const;

private:
    std::string path_;
    std::shared_ptr<const recording::Recording> recording_;
    /// The adapter owns this link, from the launch on.
    recording::ReplayLink* link_ = nullptr;
    std::size_t held_from_ = 0;
};

}  // namespace gpudap::cli
