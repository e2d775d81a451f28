#include "cli/triage/examination.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <list>
#include <sstream>
#include <string_view>
#include <utility>
#include <variant>

#include "base/task_scope.hpp"
#include "cli/triage/report.hpp"
#include "cli/triage/snapshot.hpp"
#include "json/text.hpp"
#include "mi/text.hpp"
#include "session/inspection/result_json.hpp"
#include "session/recordings/recorded_launch.hpp"
#include "session/session.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

/// The report must be finished so long after a timeout or a signal.
constexpr std::chrono::seconds report_patience{60};
constexpr std::size_t most_output_kept = 4096;

// The subjects of a recording's `triage` entries are part of the file format.
constexpr const char* subject_entry = "subject";
constexpr const char* timeout_entry = "timeout";
constexpr const char* cut_entry = "cut";

class Examiner {
public:
    Examiner(const Examination& examination, std::ostream& log)
        : examination_(examination),
          log_(log),
          session_(
              loop_, [this](session::ProcessId process, const session::Event& event) { on_event(process, event); },
              examination.connector),
          report_(new_report(examination.subject, Outcome::clean, "")) {}

    Json run() {
        // A replay waits on nothing, and is over when the loop runs dry.
        has_clock_ = !has("replay");
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            if (has_clock_) signals_.emplace_back(loop_, number, [this] { on_signal(); });
        }
        note(subject_entry, examination_.subject);
        if (examination_.timeout) note(timeout_entry, std::to_string(examination_.timeout->count()));
        tasks_.start(examine_to_report());
        run_to_conclusion();
        const Json report = final_report();
        session_.recorder().note({recording::Entry::Kind::answer, json::serialize(report)});
        return report;
    }

    Json run(Playback& playback) {
        const std::vector<recording::Entry>& entries = playback.recording().entries;
        const auto is_cut = [](const recording::Entry& entry) {
            return entry.kind == recording::Entry::Kind::triage && entry.subject == cut_entry;
        };
        const auto cut = std::ranges::find_if(entries, is_cut);
        const Callback run_loop = [this] { run_to_conclusion(); };
        playback.advance(
            static_cast<std::size_t>(cut - entries.begin()), [this] { tasks_.start(examine_to_report()); }, run_loop);
        if (cut != entries.end()) {
            const Outcome outcome = cut->text == to_string(Outcome::hang) ? Outcome::hang : Outcome::inconclusive;
            playback.advance(entries.size(), [this, outcome] { cut_short(outcome); }, run_loop);
        }
        return final_report();
    }

    void shut_down() {
        tasks_.start(shut_down_and_stop());
        loop_.run();
    }

private:
    bool has(const char* key) const { return examination_.keys.contains(key); }

    void note(const char* subject, std::string text) {
        session_.recorder().note({recording::Entry::Kind::triage, std::move(text), subject});
    }

    /// Returns early if the loop runs dry, or if our patience is over.
    void run_to_conclusion() {
        if (!is_concluded_) loop_.run();
    }

    Json final_report() {
        if (!std::exchange(is_concluded_, true))
            conclude_from_failure(has_given_up_ ? "The debugger did not answer in time."
                                                : "The recording ends with the program running.");
        patience_.cancel();
        timeout_.cancel();
        if (!output_.empty()) report_["output"] = output_;
        // Serialising replaces the bytes that are not UTF-8, so that every form of the report holds the same text.
        return Json::parse(json::serialize(report_));
    }

    Task<> shut_down_and_stop() {
        co_await session_.shut_down();
        // The loop may not be running yet, and would then forget that it was stopped.
        co_await loop_.yield();
        loop_.stop();
    }

    Task<> examine_to_report() {
        try {
            co_await session_.launch(session::LaunchConfig::decode({&examination_.keys, "arguments"}));
            if (examination_.timeout && has_clock_)
                timeout_.start(*examination_.timeout, [this] { cut_short(Outcome::hang); });
            co_await session_.start();
            co_await follow();
        } catch (const std::exception& error) {
            conclude_from_failure(error.what());
        }
        if (!std::exchange(is_concluded_, true)) loop_.stop();
    }

    Task<> follow() {
        for (bool has_asked_to_stop = false; !end_ && !is_concluded_;) {
            if (const std::optional<session::ProcessId> process = std::exchange(stopped_, std::nullopt)) {
                session::Debuggee& debuggee = session_.debuggee(*process);
                if (ends_examination(debuggee.last_stop())) {
                    co_await judge_stop(debuggee);
                    co_return;
                }
                co_await debuggee.proceed();
            } else if (cut_short_ && !std::exchange(has_asked_to_stop, true)) {
                stop_program();
            } else {
                news_.shut();
                co_await news_.pass();
                // The session is still in the middle of sending the event that woke us.
                co_await loop_.yield();
            }
        }
        judge_end();
    }

    void stop_program() {
        session::Debuggee* const debuggee = session_.find_debuggee(session_.first_process());
        if (debuggee == nullptr) {
            session_.terminate();
        } else if (debuggee->is_running()) {
            debuggee->pause();
        }
    }

    void on_signal() {
        if (cut_short_ == Outcome::inconclusive) give_up();
        cut_short(Outcome::inconclusive);
    }

    void cut_short(Outcome outcome) {
        if (cut_short_ || is_concluded_) return;
        cut_short_ = outcome;
        note(cut_entry, std::string(to_string(outcome)));
        if (has_clock_) patience_.start(report_patience, [this] { give_up(); });
        news_.open();
    }

    void give_up() {
        has_given_up_ = true;
        if (!is_concluded_) loop_.stop();
    }

    void on_event(session::ProcessId process, const session::Event& event) {
        if (is_concluded_) return;
        if (const auto* const notice = std::get_if<session::Notice>(&event)) log_ << notice->text << std::flush;
        if (const auto* const warning = std::get_if<session::Warning>(&event)) last_warning_ = mi::trim(warning->text);
        if (const auto* const output = std::get_if<session::ProgramOutput>(&event)) keep_output(output->bytes);
        if (const auto* const report = std::get_if<session::SanitizerFinished>(&event)) sanitizer_ = *report;
        if (const auto* const end = std::get_if<session::SessionEnded>(&event)) end_ = *end;
        if (std::holds_alternative<session::Stopped>(event)) stopped_ = process;
        if (end_ || stopped_) news_.open();
    }

    void keep_output(std::string_view bytes) {
        log_ << bytes << std::flush;
        output_ += bytes;
        output_.erase(0, output_.size() - std::min(output_.size(), most_output_kept));
    }

    bool ends_examination(const session::Stopped& stop) const {
        const bool only_looks = has("coreFile") || (has("pid") && !examination_.timeout);
        return only_looks || cut_short_ || stop.reason == debugger::StopReason::exception ||
               stop.reason == debugger::StopReason::pause;
    }

    Task<> judge_stop(session::Debuggee& debuggee) {
        const session::Stopped stop = debuggee.last_stop();
        const bool is_diagnosed = co_await take_snapshot(debuggee, report_);
        const Json& findings = report_["findings"];
        if (stop.reason == debugger::StopReason::exception) {
            conclude(findings.empty() ? Outcome::error : Outcome::fault,
                     findings.empty() ? stop.explanation : findings[0].value("text", ""));
        } else if (cut_short_) {
            conclude_cut_short();
        } else if (!findings.empty()) {
            conclude(Outcome::hang, findings[0]["text"]);
        } else if (is_diagnosed) {
            conclude(Outcome::inconclusive, "No fault is seen, and no thread that waits for another at a barrier.");
        } else {
            conclude(Outcome::inconclusive,
                     debuggee.debugger().has_gpu()
                         ? "The GPU could not be examined, so a fault or a hang may have been missed."
                         : "No fault is seen on the host. This debugger cannot see the GPU.");
        }
    }

    void judge_end() {
        const std::optional<int> exit_code = end_ ? end_->exit_code : std::nullopt;
        if (exit_code) report_["exitCode"] = *exit_code;
        const session::SanitizerFinished sanitizer = sanitizer_.value_or(session::SanitizerFinished{});
        for (const gpu::Finding& finding : sanitizer.findings)
            report_["findings"].push_back(session::to_json(finding, session_.sources()));
        if (sanitizer.checked_whole_run || !sanitizer.findings.empty()) report_["notes"].push_back(sanitizer.verdict);

        if (!sanitizer.findings.empty()) {
            conclude(Outcome::fault, report_["findings"][0]["text"]);
            return;
        }
        if (cut_short_ && has("sanitizer")) {
            conclude_cut_short();
            report_["notes"].push_back("To see where it stands, run it without --sanitizer.");
        } else if (sanitizer_ && !sanitizer.checked_whole_run) {
            conclude(Outcome::error, sanitizer.verdict);
        } else if (!exit_code) {
            conclude(Outcome::error, last_warning_.empty() ? "The debugger has ended." : last_warning_);
        } else {
            conclude(exit_code == 0 ? Outcome::clean : Outcome::failed,
                     fmt::format("The program exited with code {}, and no fault was seen.", *exit_code));
        }
        if (exit_code && sanitizer.tool != "memcheck")
            report_["notes"].push_back(
                "A small overrun usually stays inside mapped memory, and shows only under --sanitizer memcheck.");
    }

    void conclude(Outcome outcome, const std::string& summary) {
        report_.update({{"outcome", to_string(outcome)}, {"summary", summary.substr(0, summary.find('\n'))}});
        if (summary.find('\n') != std::string::npos && report_["findings"].empty())
            report_["notes"].push_back(summary.substr(summary.find('\n') + 1));
    }

    void conclude_cut_short() {
        if (cut_short_ == Outcome::hang) conclude(Outcome::hang, "The program was still running at the timeout.");
        if (cut_short_ != Outcome::hang) conclude(Outcome::inconclusive, "The run was interrupted.");
    }

    void conclude_from_failure(const std::string& reason) {
        if (cut_short_) report_["notes"].push_back(reason);
        if (cut_short_) conclude_cut_short();
        if (!cut_short_) conclude(Outcome::error, std::string(mi::trim(reason)));
    }

    const Examination& examination_;
    std::ostream& log_;
    EventLoop loop_;
    session::Session session_;
    std::list<SignalWatch> signals_;
    Timer timeout_{loop_};
    Timer patience_{loop_};
    Json report_;

    /// This opens when there is a stop, an end or a timeout to act on.
    Gate news_;
    std::optional<session::ProcessId> stopped_;
    std::optional<session::SessionEnded> end_;
    std::optional<session::SanitizerFinished> sanitizer_;
    /// This is what the timeout or a signal makes of a run that shows nothing worse.
    std::optional<Outcome> cut_short_;
    std::string output_;
    std::string last_warning_;
    /// Signals and timers play a part only in a live run.
    bool has_clock_ = false;
    bool has_given_up_ = false;
    bool is_concluded_ = false;
    TaskScope tasks_;
};

}  // namespace

void examine(const Examination& examination, const std::function<void(Json)>& on_report) {
    Examiner examiner(examination, std::cerr);
    const Json report = examiner.run();
    try {
        on_report(report);
    } catch (const std::exception&) {
        // A program that we attached to must be let go, even if its report cannot be written.
        examiner.shut_down();
        throw;
    }
    examiner.shut_down();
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
    Examiner examiner(examination, log);
    Reexamination again{examiner.run(playback), log.str()};
    examiner.shut_down();
    again.missing_commands = playback.missing_commands();
    return again;
}

}  // namespace gpudap::cli
