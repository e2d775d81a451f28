#include "cli/triage/job_report.hpp"

#include <algorithm>

#include "cli/triage/run_log.hpp"
#include "cli/triage/verdict.hpp"
#include "debugger/run/program_signals.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

constexpr std::size_t most_notes_on_children = 10;

}  // namespace

void JobReport::add(const ReportGroups::Members& members, Json report) {
    if (const Outcome outcome = outcome_of({&report, "report"}); outcome != Outcome::failed)
        worst_ = std::max(worst_, outcome);
    if (report.contains("exitCode")) report["notes"].clear();
    groups_.add(members, std::move(report), ++clock_);
}

void JobReport::add(const session::JobProcess& process, Json report) {
    ReportGroups::Members members;
    if (process.rank) members.ranks.add(static_cast<std::uint64_t>(process.rank->index));
    if (process.rank) groups_.set_rank_count(std::max(groups_.rank_count(), process.rank->count));
    if (!process.rank) members.others.push_back(process.short_name());
    add(members, std::move(report));
}

void JobReport::add(const std::string& name, Json report) {
    add(ReportGroups::Members{.others = {name}}, std::move(report));
}

void JobReport::add(const session::ChildKilled& child) {
    if (debugger::is_crash(child.signal_name)) {
        Json report = new_report(child.process.name(), Outcome::fault, child.text());
        report["findings"].push_back({{"kind", "signal"}, {"name", child.signal_name}, {"text", child.text()}});
        report["notes"].push_back(
            "It used no GPU, and so had no debugger. To see where it was, run triage on it alone.");
        add(child.process, std::move(report));
    } else if (child.is_worth_telling() && notes_.size() < most_notes_on_children) {
        notes_.push_back(child.text());
    }
}

void JobReport::add(const session::ProcessUnwatched& process) {
    add(process.process,
        new_report(process.process.name(), Outcome::inconclusive, in_terms_of_options(process.text())));
}

Json JobReport::finish(Json own, bool was_cut_short) {
    const Outcome own_outcome = outcome_of({&own, "report"});
    Json whole = own;
    if (!groups_.empty()) {
        // A launcher that only waits for its workers tells nothing.
        const bool is_idle =
            was_cut_short && own["findings"].empty() && !own.contains("where") && worst_ >= Outcome::hang;
        own.erase("output");
        if (own.contains("exitCode")) own["notes"].clear();
        if (!is_idle) groups_.add({.others = {"the program"}}, own, programs_time_.value_or(++clock_));
        worst_ = std::max(worst_, own_outcome);
        const bool is_own_lead = worst_ == own_outcome && (worst_ == Outcome::clean || worst_ == Outcome::failed);
        Json job = finish(whole["subject"].get<std::string>());
        if (is_own_lead) job.update(whole);
        if (is_own_lead) job.erase("process");
        for (const char* const key : {"output", "exitCode"}) {
            if (whole.contains(key)) job[key] = whole[key];
        }
        whole = std::move(job);
    }
    for (const std::string& note : notes_) whole["notes"].push_back(note);
    return whole;
}

Json JobReport::finish(const std::string& subject) const {
    const Json groups = groups_.to_json();
    const auto worst = std::ranges::find_if(
        groups, [this](const Json& group) { return group["report"]["outcome"] == to_string(worst_); });
    const Json& lead = worst != groups.end() ? *worst : groups.front();
    Json whole = lead["report"];
    whole.erase("exitCode");
    const std::string name = lead.value("example", lead["name"].get<std::string>());
    const std::string odd_ones = worst_ == Outcome::hang ? groups_.describe_odd_ones() : "";
    const std::string summary = lead["report"]["summary"];
    const bool names_process = summary.find(name) != std::string::npos;
    whole.update({{"subject", subject}, {"process", name}, {"groups", groups}, {"notes", Json::array()}});
    if (!names_process) whole["summary"] = "In " + lead["name"].get<std::string>() + ": " + summary;
    if (!odd_ones.empty()) whole["summary"] = odd_ones;
    if (groups_.rank_count() > 0) whole["rankCount"] = groups_.rank_count();
    return whole;
}

void note_cut_by_fault(Json& report) {
    if (report["outcome"] == to_string(Outcome::inconclusive))
        conclude(report, Outcome::inconclusive, "It was still running after another process had faulted.");
}

}  // namespace gpudap::cli
