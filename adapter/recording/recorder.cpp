#include "recording/recorder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "mi/parser.hpp"

namespace gpudap::recording {

bool may_be_recorded_to(const std::string& path) {
    const std::string existing = read_file(path, recording_signature.size()).value_or("");
    return existing.empty() || existing == recording_signature;
}

Recorder::Recorder(std::string path, FailureCallback on_failure)
    : path_(std::move(path)), on_failure_(std::move(on_failure)) {
    if (!may_be_recorded_to(path_)) {
        throw Error(ErrorId::launch_failed,
                    fmt::format("'record' names {}, which is not a recording and would be overwritten. Choose another "
                                "name, or delete that file.",
                                path_));
    }
    constexpr mode_t mode_before_umask = 0666;
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode_before_umask));
    if (!file_.is_open()) {
        throw Error(ErrorId::launch_failed,
                    fmt::format("Cannot write the recording {}: {}. Change 'record'.", path_, system_message()));
    }
    append(format_header());
}

std::chrono::steady_clock::time_point Recorder::write(Entry entry) {
    entry.time = std::chrono::floor<Entry::Time>(std::chrono::steady_clock::now() - start_);
    append(format_entry(entry));
    return start_ + entry.time;
}

void Recorder::append(std::string_view line) {
    while (file_.is_open() && !line.empty()) {
        const ssize_t size = ::write(file_.get(), line.data(), line.size());
        if (size >= 0) {
            line.remove_prefix(static_cast<std::size_t>(size));
        } else if (errno != EINTR) {
            const std::string cause = system_message();
            file_.close();
            on_failure_(fmt::format("Recording has stopped: cannot write {}: {}. Debugging goes on.\n", path_, cause));
        }
    }
}

void RecordingLink::start(link::Link::Listener& listener) {
    listener_ = &listener;
    if (shares_files()) recorder_.write({Entry::Kind::file, "yes", std::string(shared_files_question)});
    inner_->start(*this);
}

void RecordingLink::send(mi::Token first_token, std::span<const link::Request> requests) {
    mi::Token token = first_token;
    for (const link::Request& request : requests) {
        const bool recorded = request.effect != link::Effect::unrecorded;
        if (recorded) {
            recorder_.write({Entry::Kind::command, recorded_command(request), request.context, request.effect, token});
        }
        pending_.push_back({token++, recorded, request.answer_file});
    }
    inner_->send(first_token, requests);
}

void RecordingLink::close() {
    closing_ = true;
    inner_->close();
}

void RecordingLink::record_line(std::string_view line) {
    const mi::Record record = mi::parse_line(line);
    bool belongs = pending_.empty() || pending_.front().recorded;
    if (std::holds_alternative<mi::Prompt>(record)) {
        belongs = false;
    } else if (const auto* async = std::get_if<mi::AsyncRecord>(&record)) {
        // This notification would repeat an environment value.
        belongs = async->name != "cmd-param-changed";
    } else if (const std::optional<mi::Token> token = mi::answered_token(record)) {
        Pending answered;
        for (; !pending_.empty() && pending_.front().token <= *token; pending_.pop_front())
            answered = std::move(pending_.front());
        belongs = answered.recorded;
        if (std::optional<std::string> bytes =
                answered.answer_file.empty() ? std::nullopt : read_file(answered.answer_file))
            recorder_.write({Entry::Kind::bytes, std::move(*bytes)});
    }
    if (belongs) last_heard_ = recorder_.write({Entry::Kind::mi, std::string(line)});
}

void RecordingLink::on_line(std::string_view line) {
    // What the debugger says as it kills the program is no part of the run.
    if (!closing_) record_line(line);
    listener_->on_line(line);
}

void RecordingLink::on_program_output(std::string_view bytes) {
    last_heard_ = recorder_.write({Entry::Kind::output, std::string(bytes)});
    listener_->on_program_output(bytes);
}

void RecordingLink::on_notice(std::string_view text) {
    if (!closing_) last_heard_ = recorder_.write({Entry::Kind::notice, std::string(text)});
    listener_->on_notice(text);
}

void RecordingLink::on_closed(std::string_view reason) {
    if (!closing_) recorder_.write({Entry::Kind::closed, std::string(reason)});
    listener_->on_closed(reason);
}

}  // namespace gpudap::recording
