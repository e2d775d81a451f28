#include "dap/journal.hpp"

#include <nlohmann/json.hpp>

#include <utility>

#include "dap/recorded_launch.hpp"

namespace gpudap::dap {

using Kind = recording::Entry::Kind;

void Journal::note_request(const protocol::Request& request) {
    if (!undecided_ && !recorder_) return;
    // A launch or a restart holds the environment. Only the one that starts the recording is written, and only after
    // cleaning.
    if (is_launch(request.command)) {
        launch_ = request;
        launch_position_ = backlog_.size();
    } else if (request.fault.empty() && request.command != "restart") {
        note({Kind::request, json::serialize(*request.message)});
    }
}

void Journal::note_response(const protocol::Request& request, const std::string& text) {
    const bool request_left_out = is_launch(request.command) ? request.message != recorded_launch_
                                                             : !request.fault.empty() || request.command == "restart";
    if (!request_left_out) note({Kind::answer, text});
}

void Journal::note_event(const std::string& text) {
    note({Kind::answer, text});
}

recording::Recorder& Journal::begin(const LaunchConfig& config, const std::string& debugger_description,
                                    recording::Recorder::FailureCallback on_failure) {
    recorder_ = std::make_unique<recording::Recorder>(config.record, std::move(on_failure));
    recorded_launch_ = launch_.message;
    json::Json launch = *launch_.message;
    launch["arguments"] = arguments_for_recording(config);
    backlog_.insert(backlog_.begin() + static_cast<std::ptrdiff_t>(launch_position_),
                    {Kind::request, json::serialize(launch)});

    recorder_->write({Kind::debugger, debugger_description});
    for (const std::string& warning : config.warnings) recorder_->write({Kind::warning, warning});
    for (const recording::Entry& entry : backlog_) recorder_->write(entry);
    drop_backlog();
    return *recorder_;
}

void Journal::drop_backlog() {
    undecided_ = false;
    backlog_.clear();
}

bool Journal::end() {
    if (!recorder_ || std::exchange(ended_, true)) return false;
    recorder_->stop();
    return true;
}

void Journal::note(recording::Entry entry) {
    if (recorder_) {
        recorder_->write(entry);
    } else if (undecided_) {
        backlog_.push_back(std::move(entry));
    }
}

}  // namespace gpudap::dap
