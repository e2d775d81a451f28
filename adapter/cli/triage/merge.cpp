#include "cli/triage/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "cli/printable.hpp"
#include "cli/triage/ranks.hpp"
#include "cli/triage/report_groups.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

std::set<std::string> report_files_in(const std::vector<std::string>& paths) {
    std::set<std::string> files;
    for (const std::string& path : paths) {
        std::error_code not_a_folder;
        for (const auto& entry : std::filesystem::directory_iterator(path, not_a_folder)) {
            const std::filesystem::path& file = entry.path();
            if (file.filename().string().starts_with("rank-") && file.extension() == ".json") files.insert(file);
        }
        if (not_a_folder) files.insert(path);
    }
    if (files.empty())
        throw Error(ErrorId::invalid_request, "There is no rank-N.json in " + paths.front() +
                                                  ". 'mpirun gpu-dap triage -- PROGRAM' writes them.");
    return files;
}

struct Job {
    /// There is a path for each rank, in order, which is empty if the rank has left no report.
    std::vector<std::string> files;
    /// Each rank was a launcher with so many ranks of its own, if this is not 0.
    int inner_rank_count = 0;
};

/// This keeps no report, since a job may have thousands.
Job survey_job(const std::set<std::string>& files) {
    struct Seen {
        std::string file;
        Rank rank;
    };
    Job job;
    std::vector<Seen> all;
    for (const std::string& file : files) {
        const Json report = read_rank_report(file);
        all.push_back({file, rank_of(report)});
        job.inner_rank_count = std::max(job.inner_rank_count, json::Field(&report, "report")["rankCount"].count_or(0));
    }
    const Seen& latest = *std::ranges::max_element(all, {}, [](const Seen& each) { return each.rank.started; });
    job.files.resize(static_cast<std::size_t>(latest.rank.count));
    for (const Seen& each : all) {
        const auto index = static_cast<std::size_t>(each.rank.index);
        if (is_left_over(each.rank, latest.rank) || !job.files.at(index).empty())
            throw Error(
                ErrorId::invalid_request,
                fmt::format("{} and {} are not of one run. Empty the folder before each run.", each.file, latest.file));
        job.files.at(index) = each.file;
    }
    return job;
}

/// Under srun, one task may run torchrun, whose ranks are the ones that the user knows.
void add_inner_ranks(ReportGroups& groups, std::size_t task, const Json& report, double time) {
    const std::string prefix = fmt::format("task {}", task);
    if (!report.contains("groups")) groups.add({.others = {prefix}}, report, time);
    for (const json::Field& group : json::Field(&report, "report")["groups"].items()) {
        ReportGroups::Members members;
        for (const json::Field& range : group["ranks"].items()) {
            const std::vector<json::Field> ends = range.items();
            if (ends.size() != 2) range.reject("a first and a last rank");
            members.ranks.add(static_cast<std::uint64_t>(ends[0].count()), static_cast<std::uint64_t>(ends[1].count()));
        }
        for (const json::Field& other : group["others"].items())
            members.others.push_back(other.string() + " of " + prefix);
        if (members.ranks.empty() && members.others.empty()) group.reject("a group with a member");
        groups.add(members, group["report"].copy(), time);
    }
}

}  // namespace

Rendering merge_reports(const std::vector<std::string>& paths) {
    const Job job = survey_job(report_files_in(paths));
    ReportGroups groups;
    groups.set_rank_count(job.inner_rank_count > 0 ? job.inner_rank_count : static_cast<int>(job.files.size()));
    Rendering merged;
    for (std::size_t rank = 0; rank < job.files.size(); ++rank) {
        const bool is_missing = job.files[rank].empty();
        Json report = is_missing
                          ? new_report("", Outcome::inconclusive, "No report was found. Do all nodes share the folder?")
                          : read_rank_report(job.files[rank]);
        const double time = is_missing ? 0 : rank_of(report).reported;
        merged.outcome = std::max(merged.outcome, outcome_of({&report, "report"}));
        ReportGroups::Members members;
        members.ranks.add(rank);
        if (job.inner_rank_count > 0) {
            add_inner_ranks(groups, rank, report, time);
        } else {
            groups.add(members, std::move(report), time);
        }
    }

    merged.json = {{"format", "gpu-dap-triage-job"},
                   {"version", report_version},
                   {"outcome", to_string(merged.outcome)},
                   {"rankCount", groups.rank_count()},
                   {"groups", groups.to_json()}};
    if (const std::string odd_ones = merged.outcome == Outcome::hang ? groups.describe_odd_ones() : "";
        !odd_ones.empty()) {
        merged.json["summary"] = odd_ones;
        merged.text = printable(odd_ones) + "\n\n";
    }
    const json::Field whole(&merged.json, "job");
    merged.text += groups_to_text(whole);
    for (const json::Field& group : whole["groups"].items())
        merged.cases.push_back(to_junit(group["report"], group["name"].string()));
    return merged;
}

}  // namespace gpudap::cli
