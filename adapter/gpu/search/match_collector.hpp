#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gpu/search/search_context.hpp"
#include "gpu/search/tested_warps.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

using debugger::SharedBinding;

/// A match is a thread that waits at a breakpoint and should stop there.
struct Match {
    backend::GpuThread thread;
    std::uint64_t address = 0;
    SharedBinding binding;
    std::string explanation;
    /// The user has heard of this match, in a note on a step.
    bool is_told = false;
};
using Matches = std::deque<Match>;

/// A collector turns the threads of one launch that meet a breakpoint's condition into hits, log lines and stops.
class MatchCollector {
public:
    /// With more matches at once, only the first stops.
    static constexpr std::size_t most_stops_at_once = 32;
    static constexpr std::uint64_t most_lines_per_launch = backend::most_lines_per_launch;

    MatchCollector(SearchContext& shared, SharedBinding binding, backend::Kernel kernel, std::uint64_t address)
        : shared_(shared), binding_(std::move(binding)), kernel_(std::move(kernel)), address_(address) {}

    /// The result is what is at stake if this arrival were taken twice. `remark` goes with its stop or its line.
    TestedWarps::Stake take(const backend::GpuThread& thread, const std::string& remark);
    Task<> print();
    /// This hands over the stops since the last call. `all_tested` says whether their number is known.
    void deliver(Matches& matches, bool all_tested);
    /// This tells the user how many lines were left out since the last call.
    void sum_up(bool approximate);

    bool has_stops() const { return !stops_.empty(); }
    bool is_crowded() const { return stop_count_ > most_stops_at_once; }
    /// Further threads would only add to a number.
    bool only_counts() const { return !hit_count_matters() && (is_crowded() || lines_ >= most_lines_per_launch); }

private:
    bool hit_count_matters() const;
    std::string name_logpoint() const;

    SearchContext& shared_;
    SharedBinding binding_;
    backend::Kernel kernel_;
    std::uint64_t address_;
    std::vector<Match> stops_;
    std::uint64_t stop_count_ = 0;
    Threads unprinted_;
    std::uint64_t lines_ = 0;
    std::uint64_t left_out_ = 0;
    IndexSet blocks_left_out_;
    bool limit_is_told_ = false;
};

}  // namespace gpudap::gpu
