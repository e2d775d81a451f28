#include "cli/triage/report_groups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/counts.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

constexpr std::size_t most_members_named = 4;

/// A likeness leaves out what differs between ranks that made the same mistake: threads, addresses and values.
Json likeness_of(const Json& report) {
    const auto place_of = [](const Json& item) {
        return Json{item.value("function", Json()), item.value("source", Json()), item.value("line", Json())};
    };
    Json likeness = {report["outcome"]};
    // A rank may be a script with workers of its own, whose names are in its summary.
    for (const Json& group : report.value("groups", Json::array())) likeness.push_back(likeness_of(group.at("report")));
    if (report.contains("groups")) return likeness;
    const Json findings = report.value("findings", Json::array());
    for (const Json& finding : findings)
        likeness.push_back({finding.value("kind", Json()), finding.value("name", Json()), place_of(finding)});
    if (!findings.empty()) return likeness;
    likeness.push_back({report["summary"], report.value("kernels", Json())});
    for (const Json& stack : report.value("stacks", Json::array())) {
        for (const Json& frame : stack.value("frames", Json::array())) {
            // Of native frames, only the user's have locals. A kernel that spins is on another line each time.
            if (frame.contains("locals") || frame.value("isUsers", false))
                likeness.push_back(stack.value("onGpu", Json()) == true ? frame["function"] : place_of(frame));
        }
    }
    return likeness;
}

/// This gives the innermost line of the user's on the host, as a clause, or nothing.
std::string place_on_host(const Json& report) {
    for (const Json& stack : report.value("stacks", Json::array())) {
        for (const Json& frame : stack.value("onGpu", false) ? Json::array() : stack.value("frames", Json::array())) {
            const std::filesystem::path file = frame.value("source", Json::object()).value("path", "");
            if (frame.contains("locals") || frame.value("isUsers", false))
                return fmt::format(", with the host at {}:{}", file.filename().string(), frame.value("line", 0));
        }
    }
    return {};
}

std::string whereabouts_in(const Json& report) {
    const Json kernels = report.value("kernels", Json::array());
    if (!kernels.empty()) return "in the kernel " + kernels.front().get<std::string>() + place_on_host(report);
    if (report["outcome"] != to_string(Outcome::hang)) return "ended";
    return "in no kernel" + place_on_host(report);
}

}  // namespace

void ReportGroups::add(const Members& members, Json report, double time) {
    const auto [known, is_new] = positions_.try_emplace(likeness_of(report).dump(), groups_.size());
    if (is_new) {
        const std::string first = members.ranks.empty() ? members.others.front()
                                                        : fmt::format("rank {}", members.ranks.ranges().front().first);
        groups_.push_back({{}, first, std::move(report), time});
    }
    Group& group = groups_[known->second];
    group.time = std::min(group.time, time);
    for (const gpu::IndexSet::Range& range : members.ranks.ranges()) group.members.ranks.add(range.first, range.last);
    group.members.others.insert(group.members.others.end(), members.others.begin(), members.others.end());
}

std::vector<const ReportGroups::Group*> ReportGroups::worst_first() const {
    std::multimap<std::pair<int, double>, const Group*> sorted;
    for (const Group& group : groups_) {
        const Outcome outcome = outcome_of({&group.report, "report"});
        sorted.emplace(std::pair(-static_cast<int>(outcome), outcome > Outcome::hang ? group.time : 0), &group);
    }
    std::vector<const Group*> order;
    order.reserve(sorted.size());
    for (const auto& [key, group] : sorted) order.push_back(group);
    return order;
}

std::string ReportGroups::name_of(const Members& members) const {
    std::vector<std::string> parts;
    if (!members.ranks.empty())
        parts.push_back(members.ranks.describe("rank", {static_cast<std::uint32_t>(rank_count_), 1, 1}));
    const std::size_t named = std::min(members.others.size(), most_members_named);
    for (const std::string& other : std::span(members.others).first(named)) parts.push_back(other);
    if (named < members.others.size()) parts.push_back(fmt::format("and {} more", members.others.size() - named));
    return fmt::to_string(fmt::join(parts, ", "));
}

Json ReportGroups::to_json() const {
    Json all = Json::array();
    for (const Group* const group : worst_first()) {
        Json ranges = Json::array();
        for (const gpu::IndexSet::Range& range : group->members.ranks.ranges())
            ranges.push_back({range.first, range.last});
        all.push_back({{"name", name_of(group->members)}, {"ranks", ranges}, {"report", group->report}});
        if (!group->members.others.empty()) all.back()["others"] = group->members.others;
        if (group->members.ranks.size() + group->members.others.size() > 1) all.back()["example"] = group->first_member;
    }
    return all;
}

std::string ReportGroups::describe_odd_ones() const {
    const auto size_of = [](const Members& members) { return members.ranks.size() + members.others.size(); };
    std::map<std::string, Members> by_place;
    bool has_hang = false;
    for (const Group& group : groups_) {
        has_hang = has_hang || group.report["outcome"] == to_string(Outcome::hang);
        Members& alike = by_place[whereabouts_in(group.report)];
        for (const gpu::IndexSet::Range& range : group.members.ranks.ranges()) alike.ranks.add(range.first, range.last);
        alike.others.insert(alike.others.end(), group.members.others.begin(), group.members.others.end());
    }
    if (!has_hang || by_place.size() < 2) return {};
    std::multimap<std::size_t, std::string> fewest_first;
    for (const auto& [place, members] : by_place) {
        const bool is_one = size_of(members) == 1;
        const char* const verb = place == "ended" ? std::array{"have", "has"}.at(is_one ? 1 : 0)
                                                  : std::array{"are", "is"}.at(is_one ? 1 : 0);
        fewest_first.emplace(size_of(members), fmt::format("{} {} {}", name_of(members), verb, place));
    }
    const bool has_odd_one = fewest_first.begin()->first < std::next(fewest_first.begin())->first;
    std::string text = has_odd_one ? "The odd one out: " : "The processes differ: ";
    std::size_t named = 0;
    for (const auto& [size, clause] : fewest_first) {
        if (named < most_members_named) text += (named++ == 0 ? "" : "; ") + clause;
    }
    return text + ".";
}

}  // namespace gpudap::cli
