#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/triage/report_groups.hpp"
#include "session/events.hpp"

namespace gpudap::cli {

/// This makes one report of those on a job's processes, which are added in the order in which they end.
class JobReport {
public:
    void add(const session::JobProcess& process, json::Json report);
    void add(const std::string& name, json::Json report);
    void add(const session::ChildKilled& child);
    void add(const session::ProcessUnwatched& process);
    /// The program's own report comes last, so this gives its fault its place among the others.
    void note_programs_fault() { programs_time_ = ++clock_; }

    /// `own` is the report on the program itself, and is the whole result if nothing has been added.
    json::Json finish(json::Json own, bool was_cut_short);
    /// This serves for dumps, which have no program above them.
    json::Json finish(const std::string& subject) const;

private:
    void add(const ReportGroups::Members& members, json::Json report);

    ReportGroups groups_;
    std::vector<std::string> notes_;
    /// A child's exit code is for its parent to judge, so that alone does not make this worse.
    Outcome worst_ = Outcome::clean;
    int clock_ = 0;
    std::optional<int> programs_time_;
};

/// The process was paused only because another had faulted.
void note_cut_by_fault(json::Json& report);

}  // namespace gpudap::cli
