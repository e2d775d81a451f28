#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "gpu/search/match_collector.hpp"
#include "gpu/search/search_context.hpp"

namespace gpudap::gpu {

/// This handler suits a debugger in which each warp reports its own hit. It judges a hit lane by lane, and makes one
/// stop of all the warps that wait at a plain breakpoint together.
///
/// A step lets all threads run. With the others locked out, it would wait for ever at a barrier or a printf, and the
/// debugger could then not be interrupted.
class EachWarpHits final : public debugger::HitHandler {
public:
    EachWarpHits(debugger::Debugger& debugger, SearchListener& listener) : shared_(debugger, listener) {}

    Task<std::optional<debugger::Stop>> stop_owed_before(const debugger::Motion& motion) override;
    Task<> before_motion(const debugger::Motion& motion) override;
    Task<bool> passes(debugger::Halt& halt, const debugger::Motion& motion) override;
    Task<> before_report(debugger::Stop& stop) override;
    void on_program_ended(bool /*was_killed*/) override { sum_up(); }

private:
    Task<> warn_of_misread_names(SharedBinding binding, backend::GpuThread lane);
    Task<> judge_lanes(SharedBinding binding, Threads lanes, backend::Kernel kernel, std::uint64_t address,
                       bool is_alone);
    Task<> let_waiting_warps_pass(Match shown, std::optional<backend::GpuThread> stepped);
    std::optional<debugger::Stop> next_match();
    Task<bool> passes_api_error(debugger::Stop stop);
    void sum_up();

    SearchContext shared_;
    /// There is one collector for each breakpoint and launch.
    std::map<std::pair<debugger::BreakpointId, std::int64_t>, MatchCollector> collectors_;
    std::set<debugger::BreakpointId> checked_;
    /// These lanes of the halted warp are still to be shown.
    Matches matches_;
    /// The user is looking at this hit of a plain breakpoint.
    std::optional<Match> shown_;
};

}  // namespace gpudap::gpu
