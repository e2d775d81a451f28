#include "cli/triage/examination.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "cli/triage/examiner.hpp"
#include "cli/triage/job_examiner.hpp"
#include "mi/text.hpp"
#include "session/recordings/recorded_launch.hpp"

namespace gpudap::cli {
namespace {

/// A replay waits on nothing, and is over when the loop runs dry.
class ReplayExaminer {
public:
    ReplayExaminer(const Examination& examination, std::ostream& log)
        : examiner_(loop_, examination, log, {.on_concluded = [this] { loop_.stop(); }}) {}

    Examiner& examiner() { return examiner_; }
    void run() {
        if (!examiner_.is_concluded()) loop_.run();
    }
    json::Json finish() {
        json::Json report = examiner_.final_report("The recording ends with the program running.");
        run_to_end(loop_, examiner_.shut_down());
        return report;
    }

private:
    EventLoop loop_;
    Examiner examiner_;
};

}  // namespace

void examine(const Examination& examination, const std::function<void(json::Json)>& on_report) {
    if (examination.keys.contains("replay")) {
        ReplayExaminer replay(examination, std::cerr);
        replay.examiner().start();
        replay.run();
        on_report(replay.finish());
        return;
    }
    JobExaminer job(examination);
    const json::Json report = job.run();
    try {
        on_report(report);
    } catch (const std::exception&) {
        // A program that we attached to must be let go, even if its report cannot be written.
        job.shut_down();
        throw;
    }
    job.shut_down();
}

bool is_of_triage(const recording::Recording& recording) {
    return recording.find(recording::Entry::Kind::triage) != nullptr;
}

Reexamination examine_again(Playback& playback) {
    using Kind = recording::Entry::Kind;
    const recording::Recording& recording = playback.recording();
    Examination examination{
        .keys = session::arguments_for_recording(session::recorded_config(recording, playback.path())),
        .connector = playback.connector()};
    if (const recording::Entry* const subject = recording.find(Kind::triage, subject_entry))
        examination.subject = subject->text;
    if (const recording::Entry* const timeout = recording.find(Kind::triage, timeout_entry))
        examination.timeout = std::chrono::milliseconds(mi::to_number<std::int64_t>(timeout->text).value_or(0));

    std::ostringstream log;
    ReplayExaminer replay(examination, log);
    const std::vector<recording::Entry>& entries = recording.entries;
    const auto cut = std::ranges::find_if(entries, [](const recording::Entry& entry) {
        return entry.kind == Kind::triage && entry.subject == cut_entry;
    });
    const Callback run = [&replay] { replay.run(); };
    playback.advance(static_cast<std::size_t>(cut - entries.begin()), [&replay] { replay.examiner().start(); }, run);
    if (cut != entries.end()) {
        const Outcome outcome = cut->text == to_string(Outcome::hang) ? Outcome::hang : Outcome::inconclusive;
        playback.advance(entries.size(), [&replay, outcome] { replay.examiner().cut_short(outcome); }, run);
    }
    Reexamination again{replay.finish(), log.str()};
    again.missing_commands = playback.missing_commands();
    return again;
}

}  // namespace gpudap::cli
