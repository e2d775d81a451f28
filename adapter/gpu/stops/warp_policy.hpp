#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "gpu/search/match_collector.hpp"
#include "gpu/search/search_context.hpp"
#include "gpu/stops/step_keeper.hpp"

namespace gpudap::gpu {

/// The stop policy for a debugger in which each warp reports its own hits. It judges a hit lane by lane, and makes one
/// stop of all the warps that wait at a plain breakpoint together.
///
/// A step lets all threads run. With the others locked out, it would wait for ever at a barrier or a printf, and the
/// debugger could then not be interrupted.
class WarpPolicy final : public debugger::StopPolicy {
public:
    WarpPolicy(debugger::Debugger& debugger, SearchListener& listener);

    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume request) override;
    Task<Verdict> on_stop(debugger::Stop stop) override;
    void on_program_ended() override { sum_up(); }

private:
    struct Step {
        backend::GpuThread thread;
        std::optional<std::uint64_t> origin;
    };

    Task<bool> passes(debugger::Stop& stop);
    Task<> warn_of_misread_names(SharedEntry entry, backend::GpuThread lane);
    Task<> judge_lanes(SharedEntry entry, Threads lanes, backend::Kernel kernel, std::uint64_t address, bool is_alone);
    Task<> let_waiting_warps_pass(Match shown);
    std::optional<debugger::Stop> next_match();
    Task<bool> passes_api_error(debugger::Stop stop);
    void sum_up();

    SearchContext shared_;
    StepKeeper steps_;
    std::optional<Step> step_;
    /// By breakpoint and launch.
    std::map<std::pair<debugger::BreakpointId, std::int64_t>, MatchCollector> collectors_;
    std::set<debugger::BreakpointId> checked_;
    /// Lanes of the halted warp that are still to be shown.
    Matches matches_;
    /// The hit of a plain breakpoint that the user is looking at.
    std::optional<Match> shown_;
};

}  // namespace gpudap::gpu
