#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "cli/triage/report.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::cli {

/// This groups the processes that have ended alike, and keeps only the first report of each group.
class ReportGroups {
public:
    struct Members {
        gpu::IndexSet ranks;
        /// These name the members that have no rank.
        std::vector<std::string> others;
    };

    /// Among groups with one outcome, that with the earliest `time` comes first.
    void add(const Members& members, json::Json report, double time);
    void set_rank_count(int count) { rank_count_ = count; }
    int rank_count() const { return rank_count_; }
    bool empty() const { return groups_.empty(); }

    /// The result is a report's `groups`, the worst first.
    json::Json to_json() const;
    /// If some groups are in a kernel at a hang and others are not, these sentences say so.
    std::string describe_odd_ones() const;

private:
    struct Group {
        Members members;
        std::string first_member;
        json::Json report;
        double time = 0;
    };

    std::vector<const Group*> worst_first() const;
    std::string name_of(const Members& members) const;

    std::vector<Group> groups_;
    std::map<std::string, std::size_t> positions_;
    int rank_count_ = 0;
};

}  // namespace gpudap::cli
