#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// Keeps a step on the GPU thread that it was asked of. A step out lets every warp run, and the debugger then reports
/// whichever it finds at a breakpoint, even when ours has arrived too. This policy looks where ours is, and either
/// reports the step as done or takes it up again.
class StepKeeper final : public debugger::StopPolicy {
public:
    explicit StepKeeper(debugger::Debugger& debugger) : debugger_(debugger) {}

    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume request) override;
    Task<Verdict> on_stop(debugger::Stop stop) override;

private:
    struct Position {
        std::size_t depth = 0;
        std::optional<mi::SourceLine> line;
    };
    struct Step {
        debugger::Motion motion = debugger::Motion::step_over;
        backend::GpuThread thread;
        Position origin;
        int retries = 0;
        /// Conditional breakpoints that other threads hit meanwhile, which the user would otherwise never hear of.
        std::string passed_hits;
    };

    Task<Position> position_of(backend::GpuThread thread);
    void note_passed_hit(Step& step, const debugger::Stop& stop) const;
    static std::optional<debugger::Resume> what_remains(const Step& step, const Position& now);

    debugger::Debugger& debugger_;
    std::optional<Step> step_;
};

}  // namespace gpudap::gpu
