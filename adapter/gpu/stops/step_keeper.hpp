#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// Keeps a step on the thread that it was asked of, when another stop cuts it short: a logpoint, a hit that does not
/// count, or another warp's breakpoint, which the debugger may report even when our thread has arrived too. This policy
/// looks where ours is, and either reports the step as done or takes it up again.
class StepKeeper final : public debugger::StopPolicy {
public:
    /// Has the contract of `HitJudge::passes`, which is the default.
    using Judge = std::function<Task<bool>(debugger::Stop&)>;

    explicit StepKeeper(debugger::Debugger& debugger, Judge judge = {})
        : debugger_(debugger), judge_(std::move(judge)) {}

    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume request) override;
    Task<Verdict> on_stop(debugger::Stop stop) override;

private:
    struct Position {
        std::size_t depth = 0;
        std::optional<mi::SourceLine> line;
        std::optional<std::uint64_t> address;
    };
    struct Step {
        debugger::Motion motion = debugger::Motion::step_over;
        debugger::AnyThread thread;
        Position origin;
        bool taken_up_again = false;
        int times_overtaken = 0;
        /// Conditional breakpoints that other threads hit meanwhile, which the user would otherwise never hear of.
        std::string passed_hits;
    };

    Task<Position> position_of(debugger::AnyThread thread);
    static bool is_cut_short(const Step& step, const debugger::Stop& stop, bool passed);
    Task<Verdict> take_up(Step step, debugger::Stop stop, bool passed);
    void note_passed_hit(Step& step, const debugger::Stop& stop) const;
    static std::optional<debugger::Resume> what_remains(const Step& step, const Position& now);

    debugger::Debugger& debugger_;
    Judge judge_;
    std::optional<Step> step_;
    bool proceeding_ = true;
};

}  // namespace gpudap::gpu
