#include "cli/triage/examination.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <list>
#include <sstream>
#include <string_view>
#include <utility>
#include <variant>

#include "base/task_scope.hpp"
#include "base/words.hpp"
#include "cli/triage/report.hpp"
#include "cli/triage/run_log.hpp"
#include "cli/triage/snapshot.hpp"
#include "cli/triage/verdict.hpp"
#include "json/text.hpp"
#include "mi/text.hpp"
#include "os/process_signals.hpp"
#include "session/recordings/recorded_launch.hpp"
#include "session/session.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

/// The report must be finished so long after a timeout or a signal.
constexpr std::chrono::seconds report_patience{60};

// The subjects of a recording's `triage` entries are part of the file format.
constexpr const char* subject_entry = "subject";
constexpr const char* timeout_entry = "timeout";
constexpr const char* cut_entry = "cut";

std::string first_line_of(const std::string& text) {
    return text.substr(0, text.find('\n'));
}

bool is_under_nohup() {
    return os::signals_of(::getpid()).value_or(os::ProcessSignals()).ignored.has(SIGHUP);
}

/// A stop for a signal that the program handles, or for an allocation that has failed, is no fault.
bool is_survived(session::Debuggee& debuggee) {
    const std::optional<backend::ApiError>& error = debuggee.debugger().api_error();
    return debuggee.debugger().run().signals().is_survived() || (error && error->is_failed_allocation);
}

class Examiner {
public:
    Examiner(const Examination& examination, std::ostream& log)
        : examination_(examination),
          session_(
              loop_, [this](session::ProcessId process, const session::Event& event) { on_event(process, event); },
              examination.connector),
          log_(log, session_.secrets(), has("replay") || has("coreFile")),
          report_(new_report(examination.subject, Outcome::clean, "")) {}

    Json run() {
        // A replay waits on nothing, and is over when the loop runs dry.
        has_clock_ = !has("replay");
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            if (has_clock_ && (number != SIGHUP || !is_under_nohup()))
                signals_.emplace_back(loop_, number, [this] { on_signal(); });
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
        if (const std::string& output = log_.finish_output(); !output.empty()) report_["output"] = output;
        if (has("sanitizer")) report_["sanitizer"] = examination_.keys["sanitizer"];
        if (has("sanitizer") && ending_.cut_short && report_["findings"].empty())
            report_["notes"].push_back("To see where it stands, run it without --sanitizer.");
        if (session_.recorder().has_failed()) {
            if (report_["outcome"] == to_string(Outcome::clean))
                conclude(report_, Outcome::error, "The run was clean, but its recording is not whole.");
            report_["notes"].push_back("The recording could not be written to its end.");
        }
        session_.secrets().mask_strings(report_);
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
            co_await session_.start();
            if (examination_.timeout && has_clock_)
                timeout_.start(*examination_.timeout, [this] { cut_short(Outcome::hang); });
            co_await follow();
        } catch (const std::exception& error) {
            conclude_from_failure(error.what());
        }
        if (!std::exchange(is_concluded_, true)) loop_.stop();
    }

    Task<> follow() {
        for (bool has_asked_to_stop = false; !has_ended_ && !is_concluded_;) {
            if (const std::optional<session::ProcessId> process = std::exchange(stopped_, std::nullopt)) {
                session::Debuggee& debuggee = session_.debuggee(*process);
                if (needs_pause(debuggee)) {
                    co_await debuggee.proceed();
                    stop_program();
                    continue;
                }
                if (ends_examination(debuggee)) {
                    co_await judge_stop(debuggee);
                    co_return;
                }
                const std::optional<backend::ApiError> error = debuggee.debugger().api_error();
                if (error && error->is_failed_allocation && !error->is_echo)
                    note_failed_allocation(report_, first_line_of(debuggee.last_stop().explanation));
                co_await debuggee.proceed();
            } else if (ending_.cut_short && !std::exchange(has_asked_to_stop, true)) {
                stop_program();
            } else {
                news_.shut();
                co_await news_.pass();
                // The session is still in the middle of sending the event that woke us.
                co_await loop_.yield();
            }
        }
        if (!is_concluded_) conclude_from_ending(report_, ending_, session_.sources());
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
        if (ending_.cut_short == Outcome::inconclusive) give_up();
        cut_short(Outcome::inconclusive);
    }

    void cut_short(Outcome outcome) {
        if (ending_.cut_short || is_concluded_) return;
        ending_.cut_short = outcome;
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
        if (const auto* const notice = std::get_if<session::Notice>(&event)) log_.write_message(notice->text);
        if (const auto* const warning = std::get_if<session::Warning>(&event)) {
            ending_.last_warning = in_terms_of_options(std::string(mi::trim(warning->text)));
            log_.write_message(ending_.last_warning + "\n");
        }
        if (const auto* const output = std::get_if<session::ProgramOutput>(&event)) log_.write_output(output->bytes);
        if (const auto* const report = std::get_if<session::SanitizerFinished>(&event)) ending_.sanitizer = *report;
        if (const auto* const end = std::get_if<session::ProcessEnded>(&event)) ending_.process = *end;
        if (std::holds_alternative<session::SessionEnded>(event)) has_ended_ = true;
        if (std::holds_alternative<session::Stopped>(event)) stopped_ = process;
        if (has_ended_ || stopped_) news_.open();
    }

    /// An attach halts the program once, but it takes a pause's two looks to tell a stuck kernel from a slow one.
    bool needs_pause(session::Debuggee& debuggee) const {
        const debugger::Stop& stop = debuggee.debugger().run().require_stop();
        return has("pid") && !examination_.timeout && stop.reason == debugger::StopReason::entry &&
               std::holds_alternative<backend::GpuThread>(stop.thread) &&
               debuggee.debugger().target().gpu_options.looks_twice;
    }

    bool ends_examination(session::Debuggee& debuggee) const {
        const bool only_looks = has("coreFile") || (has("pid") && !examination_.timeout);
        if (only_looks || ending_.cut_short) return true;
        const debugger::StopReason reason = debuggee.last_stop().reason;
        // In a live run, a pause that we did not ask for comes of somebody's SIGSTOP.
        if (reason == debugger::StopReason::pause) return has("replay");
        return reason == debugger::StopReason::exception && !is_survived(debuggee);
    }

    Task<> judge_stop(session::Debuggee& debuggee) {
        const session::Stopped stop = debuggee.last_stop();
        const bool is_diagnosed = co_await take_snapshot(debuggee, report_);
        const Json& findings = report_["findings"];
        // Whoever ends triage may send the program the same signal.
        const bool is_ended_with_us =
            ending_.cut_short &&
            is_one_of(debuggee.debugger().run().require_stop().signal.name, {"SIGINT", "SIGTERM", "SIGHUP"});
        const bool is_harmless = is_ended_with_us || (ending_.cut_short && is_survived(debuggee));
        if (stop.reason == debugger::StopReason::exception && !is_harmless) {
            conclude(report_, findings.empty() ? Outcome::error : Outcome::fault,
                     findings.empty() ? stop.explanation : findings[0].value("text", ""));
        } else if (ending_.cut_short) {
            conclude_cut_short(report_, *ending_.cut_short);
        } else if (!findings.empty()) {
            conclude(report_, findings[0].value("stuck", true) ? Outcome::hang : Outcome::inconclusive,
                     findings[0]["text"]);
        } else if (is_diagnosed) {
            conclude(report_, Outcome::inconclusive, "No fault is seen, and no thread that waits for another.");
        } else {
            conclude(report_, Outcome::inconclusive,
                     debuggee.debugger().has_gpu()
                         ? "The GPU could not be examined, so a fault or a hang may have been missed."
                         : "No fault is seen on the host. This debugger cannot see the GPU.");
        }
    }

    void conclude_from_failure(const std::string& reason) {
        const std::string text = in_terms_of_options(std::string(mi::trim(reason)));
        if (ending_.cut_short) report_["notes"].push_back(text);
        if (ending_.cut_short) conclude_cut_short(report_, *ending_.cut_short);
        if (!ending_.cut_short) conclude(report_, Outcome::error, text);
    }

    const Examination& examination_;
    EventLoop loop_;
    session::Session session_;
    RunLog log_;
    std::list<SignalWatch> signals_;
    Timer timeout_{loop_};
    Timer patience_{loop_};
    Json report_;

    /// This opens when there is a stop, an end or a timeout to act on.
    Gate news_;
    std::optional<session::ProcessId> stopped_;
    Ending ending_;
    bool has_ended_ = false;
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
