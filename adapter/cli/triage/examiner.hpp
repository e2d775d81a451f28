#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>

#include "base/task_scope.hpp"
#include "cli/triage/examination.hpp"
#include "cli/triage/run_log.hpp"
#include "cli/triage/verdict.hpp"
#include "session/session.hpp"

namespace gpudap::cli {

/// An examiner runs one process up to its first fault or its end, and writes the report on it.
class Examiner {
public:
    struct Callbacks {
        Callback on_started;
        Callback on_concluded;
        /// This gets the events about the program's children.
        std::function<void(const session::Event&)> on_child_event;
    };

    Examiner(EventLoop& loop, Examination examination, std::ostream& log, Callbacks callbacks);

    void start();
    /// The program is paused and examined. `outcome` is the result unless that shows something worse.
    void cut_short(Outcome outcome);
    bool is_cut_short() const { return ending_.cut_short.has_value(); }
    bool has_started() const { return has_started_; }
    bool is_concluded() const { return is_concluded_; }
    /// This ends the examination, for this reason if it was not over. The recording gets the report too.
    json::Json final_report(const std::string& why_unfinished);
    /// The report may still change until it is final.
    Outcome outcome() const { return outcome_of({&report_, "report"}); }
    /// A child that has faulted or has been cut short must not run on, since its job is about to end.
    bool holds_child() const { return is_child() && (outcome() == Outcome::fault || is_cut_short()); }
    /// A program that was started is ended, as is a child that is held, and any other is let go.
    Task<> shut_down() { return session_.shut_down(holds_child() ? std::optional(true) : std::nullopt); }

    session::Session& session() { return session_; }

private:
    bool has(const char* key) const { return examination_.keys.contains(key); }
    bool is_child() const { return has(session::held_key); }
    /// A child's debugger attaches too, but stays until the end.
    bool only_looks() const { return has("coreFile") || (has("pid") && !examination_.timeout && !is_child()); }
    void note(const char* subject, std::string text);
    Task<> examine_to_report();
    Task<> follow();
    void stop_program();
    void on_event(session::ProcessId process, const session::Event& event);
    bool needs_pause(session::Debuggee& debuggee) const;
    bool ends_examination(session::Debuggee& debuggee) const;
    Task<> judge_stop(session::Debuggee& debuggee);
    void conclude_from_end();
    void conclude_from_failure(const std::string& reason);

    EventLoop& loop_;
    Examination examination_;
    Callbacks callbacks_;
    session::Session session_;
    RunLog log_;
    json::Json report_;

    /// This opens when there is a stop, an end or a timeout to act on.
    Gate news_;
    std::optional<session::ProcessId> stopped_;
    Ending ending_;
    bool has_started_ = false;
    bool has_ended_ = false;
    bool is_concluded_ = false;
    bool is_reported_ = false;
    TaskScope tasks_;
};

/// This runs the loop until the task has finished.
void run_to_end(EventLoop& loop, Task<> task);

// The subjects of a recording's `triage` entries are part of the file format.
inline constexpr const char* subject_entry = "subject";
inline constexpr const char* timeout_entry = "timeout";
inline constexpr const char* cut_entry = "cut";

}  // namespace gpudap::cli
