#pragma once

#include <list>
#include <memory>

#include "cli/triage/examiner.hpp"
#include "cli/triage/interruptions.hpp"
#include "cli/triage/job_report.hpp"

namespace gpudap::cli {

/// This examines a program, and beside it each of its descendants that uses a GPU. A process that faults stays where it
/// is, so that no launcher kills the others before they have been looked at.
class JobExaminer {
public:
    explicit JobExaminer(const Examination& examination);

    json::Json run();
    void shut_down();

private:
    struct Child {
        session::JobProcess process;
        std::unique_ptr<Examiner> examiner;
        bool is_reported = false;
    };

    void on_child_event(const session::Event& event);
    Task<> follow(session::ChildHeld held);
    Task<> on_child_concluded(std::list<Child>::iterator child);
    void add_report_of(Child& child);
    void note_fault();
    void cut_all(Outcome outcome);
    void review();
    Task<> shut_down_all();

    const Examination& examination_;
    EventLoop loop_;
    Examiner program_;
    Interruptions interruptions_{loop_, [this](Outcome outcome) { cut_all(outcome); }};
    std::list<Child> children_;
    JobReport job_;
    /// The latest child's launcher has so many ranks on this machine, and so many children have come.
    int expected_children_ = 0;
    int seen_children_ = 0;
    Timer grace_{loop_};
    Timer wait_for_siblings_{loop_};
    bool has_fault_ = false;
    bool may_siblings_come_ = false;
    bool is_cut_by_fault_ = false;
    bool is_over_ = false;
    TaskScope tasks_;
};

}  // namespace gpudap::cli
