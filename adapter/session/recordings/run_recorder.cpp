#include "session/recordings/run_recorder.hpp"

#include <utility>

#include "json/text.hpp"
#include "session/recordings/recorded_launch.hpp"

namespace gpudap::session {

void RunRecorder::note(recording::Entry entry) {
    if (file_) {
        file_->write(entry);
    } else if (!has_decided_) {
        backlog_.push_back(std::move(entry));
    }
}

void RunRecorder::note_launch(json::Json request) {
    launch_ = std::move(request);
    launch_position_ = backlog_.size();
}

recording::Recorder* RunRecorder::begin(const LaunchConfig& config, const std::string& debugger_description,
                                        recording::Recorder::FailureCallback on_failure) {
    using Kind = recording::Entry::Kind;
    const bool records = !config.record.empty();
    if (records) {
        file_ = std::make_unique<recording::Recorder>(config.record, std::move(on_failure));
        launch_["arguments"] = arguments_for_recording(config);
        backlog_.insert(backlog_.begin() + static_cast<std::ptrdiff_t>(launch_position_),
                        {Kind::request, json::serialize(launch_)});
        file_->write({Kind::debugger, debugger_description});
        for (const std::string& warning : config.warnings) file_->write({Kind::warning, warning});
        for (const recording::Entry& entry : backlog_) file_->write(entry);
    }
    has_decided_ = true;
    backlog_.clear();
    return records ? file_.get() : nullptr;
}

bool RunRecorder::end() {
    if (!file_ || std::exchange(has_ended_, true)) return false;
    file_->stop();
    return true;
}

}  // namespace gpudap::session
