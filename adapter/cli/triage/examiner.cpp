#include "cli/triage/examiner.hpp"

#include <utility>
#include <variant>

#include "base/words.hpp"
#include "cli/triage/report.hpp"
#include "cli/triage/snapshot.hpp"
#include "json/text.hpp"
#include "mi/text.hpp"

namespace gpudap::cli {
namespace {

std::string first_line_of(const std::string& text) {
    return text.substr(0, text.find('\n'));
}

/// A stop for a signal that the program handles, or for an allocation that has failed, is no fault.
bool is_survived(session::Debuggee& debuggee) {
    const std::optional<backend::ApiError>& error = debuggee.debugger().api_error();
    return debuggee.debugger().run().signals().is_survived() || (error && error->is_failed_allocation);
}

/// A launcher or a pool ends its workers with these, even when all has gone well.
bool is_sent_to_end(std::string_view signal_name) {
    return is_one_of(signal_name, {"SIGTERM", "SIGKILL", "SIGINT", "SIGHUP", "SIGQUIT", "SIGPIPE"});
}

Task<> stop_after(EventLoop& loop, Task<> task) {
    co_await task;
    // The loop may not be running yet, and would then forget that it was stopped.
    co_await loop.yield();
    loop.stop();
}

}  // namespace

using json::Json;

void run_to_end(EventLoop& loop, Task<> task) {
    TaskScope scope;
    scope.start(stop_after(loop, std::move(task)));
    loop.run();
}

Examiner::Examiner(EventLoop& loop, Examination examination, std::ostream& log, Callbacks callbacks)
    : loop_(loop),
      examination_(std::move(examination)),
      callbacks_(std::move(callbacks)),
      session_(
          loop, [this](session::ProcessId process, const session::Event& event) { on_event(process, event); },
          examination_.connector),
      log_(log, session_.secrets(), has("replay") || has("coreFile")),
      report_(new_report(examination_.subject, Outcome::clean, "")) {}

void Examiner::start() {
    note(subject_entry, examination_.subject);
    if (examination_.timeout) note(timeout_entry, std::to_string(examination_.timeout->count()));
    tasks_.start(examine_to_report());
}

void Examiner::note(const char* subject, std::string text) {
    session_.recorder().note({recording::Entry::Kind::triage, std::move(text), subject});
}

Json Examiner::final_report(const std::string& why_unfinished) {
    if (!std::exchange(is_concluded_, true)) conclude_from_failure(why_unfinished);
    is_reported_ = true;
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
    const std::string text = json::serialize(report_);
    session_.recorder().note({recording::Entry::Kind::answer, text});
    return Json::parse(text);
}

Task<> Examiner::examine_to_report() {
    try {
        session::LaunchConfig config = session::LaunchConfig::decode({&examination_.keys, "arguments"});
        config.is_attended = false;
        config.watches_plain_run = !examination_.dump_folder.empty();
        config.hold = examination_.hold;
        co_await session_.launch(std::move(config));
        co_await session_.start();
        has_started_ = true;
        if (callbacks_.on_started) callbacks_.on_started();
        co_await follow();
    } catch (const std::exception& error) {
        conclude_from_failure(error.what());
    }
    if (!std::exchange(is_concluded_, true)) callbacks_.on_concluded();
}

Task<> Examiner::follow() {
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
                co_await doubt_unwatched_kernels(debuggee.debugger(), report_);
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
    if (!is_concluded_) conclude_from_end();
    if (session::Debuggee* const debuggee = session_.find_debuggee(session_.first_process());
        debuggee != nullptr && !is_concluded_)
        co_await doubt_unwatched_kernels(debuggee->debugger(), report_);
}

void Examiner::stop_program() {
    session::Debuggee* const debuggee = session_.find_debuggee(session_.first_process());
    if (debuggee == nullptr) {
        session_.terminate();
    } else if (debuggee->is_running()) {
        debuggee->pause();
    }
}

void Examiner::cut_short(Outcome outcome) {
    if (ending_.cut_short || is_concluded_) return;
    ending_.cut_short = outcome;
    note(cut_entry, std::string(to_string(outcome)));
    news_.open();
}

void Examiner::on_event(session::ProcessId process, const session::Event& event) {
    const bool is_of_child = std::holds_alternative<session::ChildHeld>(event) ||
                             std::holds_alternative<session::ChildKilled>(event) ||
                             std::holds_alternative<session::ProcessUnwatched>(event);
    if (is_of_child && callbacks_.on_child_event) callbacks_.on_child_event(event);
    // The children of a program that has ended still print on its terminal.
    if (const auto* const output = std::get_if<session::ProgramOutput>(&event); output != nullptr && !is_reported_)
        log_.write_output(output->bytes);
    if (is_concluded_) return;
    if (const auto* const notice = std::get_if<session::Notice>(&event)) log_.write_message(notice->text);
    if (const auto* const warning = std::get_if<session::Warning>(&event)) {
        ending_.last_warning = in_terms_of_options(std::string(mi::trim(warning->text)));
        log_.write_message(ending_.last_warning + "\n");
    }
    if (const auto* const report = std::get_if<session::SanitizerFinished>(&event)) ending_.sanitizer = *report;
    if (const auto* const end = std::get_if<session::ProcessEnded>(&event)) ending_.process = *end;
    if (std::holds_alternative<session::SessionEnded>(event)) has_ended_ = true;
    if (std::holds_alternative<session::Stopped>(event)) stopped_ = process;
    if (has_ended_ || stopped_) news_.open();
}

// An attach halts the program once, but it takes a pause's two looks to tell a stuck kernel from a slow one.
bool Examiner::needs_pause(session::Debuggee& debuggee) const {
    const debugger::Stop& stop = debuggee.debugger().run().require_stop();
    return only_looks() && has("pid") && stop.reason == debugger::StopReason::entry &&
           std::holds_alternative<backend::GpuThread>(stop.thread) &&
           debuggee.debugger().target().gpu_options.looks_twice;
}

bool Examiner::ends_examination(session::Debuggee& debuggee) const {
    if (only_looks() || ending_.cut_short) return true;
    const debugger::StopReason reason = debuggee.last_stop().reason;
    // In a live run, a pause that we did not ask for comes of somebody's SIGSTOP.
    if (reason == debugger::StopReason::pause) return has("replay");
    const std::string& signal = debuggee.debugger().run().require_stop().signal.name;
    if (is_child() && is_sent_to_end(signal)) return false;
    return reason == debugger::StopReason::exception && !is_survived(debuggee);
}

Task<> Examiner::judge_stop(session::Debuggee& debuggee) {
    const session::Stopped stop = debuggee.last_stop();
    const bool is_diagnosed = co_await take_snapshot(debuggee, report_);
    const Json& findings = report_["findings"];
    // Whoever ends triage may send the program the same signal.
    const bool is_ended_with_us = ending_.cut_short && is_one_of(debuggee.debugger().run().require_stop().signal.name,
                                                                 {"SIGINT", "SIGTERM", "SIGHUP"});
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

void Examiner::conclude_from_failure(const std::string& reason) {
    const std::string text = in_terms_of_options(std::string(mi::trim(reason)));
    if (ending_.cut_short) report_["notes"].push_back(text);
    if (ending_.cut_short) conclude_cut_short(report_, *ending_.cut_short);
    if (!ending_.cut_short) conclude(report_, Outcome::error, text);
}

void Examiner::conclude_from_end() {
    if (is_child() && is_sent_to_end(ending_.process.signal_name) && !ending_.cut_short) {
        conclude(report_, Outcome::failed, "It was ended by " + ending_.process.signal_name + ".");
    } else {
        conclude_from_ending(report_, ending_, session_.sources());
    }
}

}  // namespace gpudap::cli
