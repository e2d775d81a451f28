#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "dap/launch_config.hpp"
#include "protocol/message.hpp"
#include "recording/recorder.hpp"

namespace gpudap::dap {

/// The DAP side of a recording. Until the launch says whether to record, it keeps what has passed in memory.
class Journal {
public:
    void note_request(const protocol::Request& request);
    void note_response(const protocol::Request& request, const std::string& text);
    void note_event(const std::string& text);

    /// Starts the file that `config` names. The launch must be the latest one noted. Throws Error.
    recording::Recorder& begin(const LaunchConfig& config, const std::string& debugger_description,
                               recording::Recorder::FailureCallback on_failure);
    /// The launch has decided: nothing more need be kept in memory.
    void drop_backlog();

    /// A recording holds one run. Says whether there was one to end.
    bool end();
    bool has_decided() const { return !undecided_; }

    /// It does nothing unless recording.
    void note(recording::Entry entry);
    /// True the first time that it is asked about a file while recording.
    bool claim_source(const std::string& path) { return recorder_ && !ended_ && sources_.insert(path).second; }

private:
    bool ended_ = false;
    std::unique_ptr<recording::Recorder> recorder_;
    bool undecided_ = true;
    std::vector<recording::Entry> backlog_;
    /// Where the latest launch belongs in the backlog, and its request.
    std::size_t launch_position_ = 0;
    protocol::Request launch_;
    std::shared_ptr<const json::Json> recorded_launch_;
    std::set<std::string> sources_;
};

}  // namespace gpudap::dap
