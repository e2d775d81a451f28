#include "cli/triage/job_examiner.hpp"

#include <algorithm>
#include <iostream>
#include <variant>

#include "os/process_tree.hpp"
#include "session/job/child_config.hpp"

namespace gpudap::cli {
namespace {

/// Workers that were started together reach their driver within about this time of each other.
constexpr std::chrono::milliseconds time_for_siblings{1000};

}  // namespace

JobExaminer::JobExaminer(const Examination& examination)
    : examination_(examination),
      program_(loop_, examination, std::cerr,
               {.on_started = [this] { interruptions_.start_timeout(examination_.timeout); },
                .on_concluded =
                    [this] {
                        if (program_.outcome() == Outcome::fault) job_.note_programs_fault();
                        if (program_.outcome() == Outcome::fault && seen_children_ > 0) note_fault();
                        review();
                    },
                .on_child_event = [this](const session::Event& event) { on_child_event(event); }}) {}

json::Json JobExaminer::run() {
    program_.start();
    if (!is_over_) loop_.run();
    is_over_ = true;
    interruptions_.end();
    for (Child& child : children_) add_report_of(child);
    if (session::ChildWatcher* const watcher = program_.session().children()) watcher->catch_up();
    json::Json own = program_.final_report(debugger_was_too_slow);
    // What a launcher says as its children are ended is no part of the run.
    if (seen_children_ > 0) program_.session().recorder().end();
    if (is_cut_by_fault_ && program_.is_cut_short()) note_cut_by_fault(own);
    json::Json report = job_.finish(std::move(own), program_.is_cut_short());
    program_.session().secrets().mask_strings(report);
    return report;
}

void JobExaminer::on_child_event(const session::Event& event) {
    if (const auto* const held = std::get_if<session::ChildHeld>(&event)) tasks_.start(follow(*held));
    if (const auto* const killed = std::get_if<session::ChildKilled>(&event)) job_.add(*killed);
    if (const auto* const unwatched = std::get_if<session::ProcessUnwatched>(&event)) job_.add(*unwatched);
}

Task<> JobExaminer::follow(session::ChildHeld held) {
    // A child that comes now has not used its GPU, and waits until the job is ended.
    if (is_over_ || interruptions_.cut_outcome()) co_return;
    const auto child = children_.insert(children_.end(), Child{held.process});
    ++seen_children_;
    expected_children_ = session::count_ranks_beside(held.process);
    // The session is still in the middle of telling of the child.
    co_await loop_.yield();
    session::ChildWatcher* const watcher = program_.session().children();
    Examination attach{.subject = held.process.name(),
                       .keys = session::keys_for_child(program_.session().config(), held, "")};
    if (watcher != nullptr && !is_over_) attach.hold = watcher->take(held.process.id);
    if (!attach.hold) {
        children_.erase(child);
        review();
        co_return;
    }
    child->examiner = std::make_unique<Examiner>(
        loop_, std::move(attach), std::cerr,
        Examiner::Callbacks{.on_concluded = [this, child] { tasks_.start(on_child_concluded(child)); }});
    if (const std::optional<Outcome> cut = interruptions_.cut_outcome()) child->examiner->cut_short(*cut);
    child->examiner->start();
}

void JobExaminer::add_report_of(Child& child) {
    if (!child.examiner || std::exchange(child.is_reported, true)) return;
    json::Json report = child.examiner->final_report(debugger_was_too_slow);
    // It was ended while it waited for its debugger, and so never used its GPU.
    if (!child.examiner->has_started() && !os::status_of(child.process.id).alive) return;
    if (is_cut_by_fault_ && child.examiner->is_cut_short()) note_cut_by_fault(report);
    job_.add(child.process, std::move(report));
}

Task<> JobExaminer::on_child_concluded(std::list<Child>::iterator child) {
    add_report_of(*child);
    if (child->examiner->outcome() == Outcome::fault) note_fault();
    if (!child->examiner->holds_child()) {
        co_await loop_.yield();
        co_await child->examiner->shut_down();
        co_await loop_.yield();
        if (!is_over_) children_.erase(child);
    }
    review();
}

void JobExaminer::note_fault() {
    if (std::exchange(has_fault_, true)) return;
    may_siblings_come_ = true;
    wait_for_siblings_.start(time_for_siblings, [this] {
        may_siblings_come_ = false;
        review();
    });
    grace_.start(examination_.grace, [this] {
        is_cut_by_fault_ = !interruptions_.cut_outcome();
        interruptions_.cut(Outcome::inconclusive);
    });
}

void JobExaminer::cut_all(Outcome outcome) {
    for (const Child& child : children_) {
        if (child.examiner) child.examiner->cut_short(outcome);
    }
    program_.cut_short(outcome);
    review();
}

void JobExaminer::review() {
    if (is_over_ || !std::ranges::all_of(children_, &Child::is_reported)) return;
    const bool awaits_siblings = expected_children_ > 0 ? seen_children_ < expected_children_ : may_siblings_come_;
    if (program_.is_concluded()) {
        is_over_ = true;
        loop_.stop();
    } else if (has_fault_ && !awaits_siblings && !interruptions_.cut_outcome()) {
        is_cut_by_fault_ = true;
        interruptions_.cut(Outcome::inconclusive);
    }
}

Task<> JobExaminer::shut_down_all() {
    TaskScope all_at_once;
    for (const Child& child : children_) {
        if (child.examiner) all_at_once.start(child.examiner->shut_down());
    }
    for (const Child& child : children_) {
        if (child.examiner) co_await child.examiner->shut_down();
    }
    co_await program_.shut_down();
}

void JobExaminer::shut_down() {
    run_to_end(loop_, shut_down_all());
}

}  // namespace gpudap::cli
