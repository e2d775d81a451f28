#include "dap/message_recorder.hpp"

#include <nlohmann/json.hpp>

#include "json/text.hpp"

namespace gpudap::dap {
namespace {

/// A restart holds the environment, and a malformed request may hold anything.
bool may_be_recorded(const protocol::Request& request) {
    return request.fault.empty() && request.command != "restart";
}

}  // namespace

void MessageRecorder::note_request(const protocol::Request& request) {
    if (!recorder_.is_listening()) return;
    if (!session::is_launch(request.command)) {
        if (may_be_recorded(request))
            recorder_.note({recording::Entry::Kind::request, json::serialize(*request.message)});
    } else if (!recorder_.has_decided()) {
        recorded_launch_ = request.message;
        recorder_.note_launch(*request.message);
    }
}

void MessageRecorder::note_response(const protocol::Request& request, const std::string& text) {
    const bool is_recorded = session::is_launch(request.command)
                                 ? recorder_.has_decided() && request.message == recorded_launch_
                                 : may_be_recorded(request);
    if (is_recorded) recorder_.note({recording::Entry::Kind::answer, text});
}

void MessageRecorder::note_event(const std::string& text) {
    recorder_.note({recording::Entry::Kind::answer, text});
}

}  // namespace gpudap::dap
