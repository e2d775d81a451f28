#include "dap/journal.hpp"

#include <nlohmann/json.hpp>

#include <utility>

#include "link/files.hpp"

namespace gpudap::dap {
namespace {

using Kind = link::Entry::Kind;

constexpr std::size_t largest_source_bytes = std::size_t{4} << 20;

}  // namespace

void Journal::note_request(const protocol::Request& request) {
    if (!undecided_ && !recorder_) return;
    // A launch holds the environment. Only the one that starts the recording is written, and only after cleaning.
    if (is_launch(request.command)) {
        launch_ = request;
        launch_position_ = backlog_.size();
    } else if (request.fault.empty()) {
        note({Kind::request, protocol::serialize(*request.message)});
    }
}

void Journal::note_response(const protocol::Request& request, const std::string& text) {
    const bool request_left_out =
        is_launch(request.command) ? request.message != recorded_launch_ : !request.fault.empty();
    if (!request_left_out) note({Kind::answer, text});
}

void Journal::note_event(const std::string& text) {
    note({Kind::answer, text});
}

link::Recorder& Journal::begin(const LaunchConfig& config, const std::string& debugger_description,
                               link::Recorder::FailureCallback on_failure) {
    recorder_ = std::make_unique<link::Recorder>(config.record, std::move(on_failure));
    recorded_launch_ = launch_.message;
    protocol::Json launch = *launch_.message;
    launch["arguments"] = arguments_for_recording(launch["arguments"], config);
    backlog_.insert(backlog_.begin() + static_cast<std::ptrdiff_t>(launch_position_),
                    {Kind::request, protocol::serialize(launch)});

    recorder_->write({Kind::debugger, debugger_description});
    for (const link::Entry& entry : backlog_) recorder_->write(entry);
    drop_backlog();
    return *recorder_;
}

void Journal::drop_backlog() {
    undecided_ = false;
    backlog_.clear();
}

void Journal::note_stop(const std::string& text) {
    note({Kind::stop, text});
}

void Journal::note_source(const std::string& path) {
    if (!recorder_ || !sources_.insert(path).second) return;
    const std::optional<std::string> text = link::read_file(path, largest_source_bytes + 1);
    if (text && text->size() <= largest_source_bytes) note({Kind::source, *text, path});
}

void Journal::note(link::Entry entry) {
    if (recorder_) {
        recorder_->write(entry);
    } else if (undecided_) {
        backlog_.push_back(std::move(entry));
    }
}

}  // namespace gpudap::dap
