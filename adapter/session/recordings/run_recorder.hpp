#pragma once

#include <nlohmann/json.hpp>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "json/field.hpp"
#include "recording/recorder.hpp"
#include "session/launch/launch_config.hpp"

namespace gpudap::session {

/// Writes the recording of a run. Until the launch says whether to record, it keeps what has been noted in memory.
class RunRecorder {
public:
    bool is_listening() const { return !has_decided_ || file_; }
    bool has_decided() const { return has_decided_; }

    void note(recording::Entry entry);
    /// Marks where the launch belongs, and gives the client's own request for it. Its arguments may hold secrets, so
    /// `begin` replaces them. Without this call, the recording gets a plain request.
    void note_launch(json::Json request);

    /// Starts the file that `config` names, and gives null if it names none. It throws Error if that cannot be written.
    recording::Recorder* begin(const LaunchConfig& config, const std::string& debugger_description,
                               recording::Recorder::FailureCallback on_failure);
    /// A recording holds one run. This says whether there was one to end.
    bool end();

    /// Says whether this source file has yet to be recorded, and assumes that it now will be.
    bool claim_source(const std::string& path) { return file_ && !has_ended_ && sources_.insert(path).second; }

private:
    std::unique_ptr<recording::Recorder> file_;
    bool has_decided_ = false;
    bool has_ended_ = false;
    std::vector<recording::Entry> backlog_;
    std::size_t launch_position_ = 0;
    json::Json launch_ = {{"seq", 1}, {"type", "request"}, {"command", "launch"}};
    std::set<std::string> sources_;
};

}  // namespace gpudap::session
