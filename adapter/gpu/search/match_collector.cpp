#include "gpu/search/match_collector.hpp"

#include <fmt/format.h>

#include <utility>

#include "gpu/threads/geometry.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {

bool MatchCollector::hit_count_matters() const {
    const debugger::HitCondition& hits = binding_->spec.hits;
    return hits.test != debugger::HitCondition::Test::at_least || binding_->hits + 1 < hits.count;
}

TestedWarps::Stake MatchCollector::take(const backend::GpuThread& thread, const std::string& remark) {
    const TestedWarps::Stake least = hit_count_matters() ? TestedWarps::Stake::exact : TestedWarps::Stake::tally;
    if (!binding_->spec.hits.admits(++binding_->hits)) return least;
    if (binding_->spec.log_message.empty()) {
        if (++stop_count_ > most_stops_at_once) return least;
        stops_.push_back({thread, address_, binding_, remark});
        return TestedWarps::Stake::exact;
    }
    if (!remark.empty()) shared_.say_once(remark);
    if (lines_ < most_lines_per_launch) {
        ++lines_;
        unprinted_.push_back(thread);
        return TestedWarps::Stake::exact;
    }
    ++left_out_;
    blocks_left_out_.add(flatten(thread.block, kernel_.grid_dim));
    return least;
}

std::string MatchCollector::name_logpoint() const {
    const CodePlace place{binding_->status.source};
    return place.source ? "The logpoint at " + to_string(place) : "A logpoint in " + kernel_.name;
}

Task<> MatchCollector::print() {
    if (!unprinted_.empty()) {
        const std::string lines =
            co_await fill_in_each(shared_.debugger, kernel_, std::exchange(unprinted_, {}), binding_->spec.log_message);
        shared_.listener.on_search_output(lines);
    }
    if (left_out_ == 0 || std::exchange(limit_is_told_, true)) co_return;
    shared_.listener.on_search_output(
        fmt::format("{} has reached its limit of {} for one launch. The rest are only counted.\n", name_logpoint(),
                    count_of(most_lines_per_launch, "line")));
}

void MatchCollector::deliver(Matches& matches, bool all_tested) {
    if (is_crowded()) {
        stops_.resize(1);
        const std::string crowd = all_tested ? count_of(stop_count_, "waiting thread")
                                             : fmt::format("More than {} waiting threads", most_stops_at_once);
        std::string& text = stops_.front().explanation;
        text = mi::trim(fmt::format(
            "{} match this breakpoint, so only the first stops. 'gpu focus' shows the others. {}", crowd, text));
    }
    matches.insert(matches.end(), stops_.begin(), stops_.end());
    stops_.clear();
    stop_count_ = 0;
}

void MatchCollector::sum_up(bool approximate) {
    if (left_out_ == 0) return;
    shared_.listener.on_search_output(
        fmt::format("{} left out {}{}, from {}.\n", name_logpoint(), approximate ? "about " : "",
                    count_of(std::exchange(left_out_, 0), "line"),
                    std::exchange(blocks_left_out_, {}).describe("block", kernel_.grid_dim)));
}

}  // namespace gpudap::gpu
