#pragma once

#include <optional>

#include "debugger/breakpoints/traps.hpp"
#include "debugger/probes/gates.hpp"
#include "debugger/run/motion.hpp"
#include "debugger/stacks.hpp"

namespace gpudap::debugger {

/// A step that comes to a line lands at the start of its probe. This takes the thread through the probe, so that its
/// condition is tested on arrival, and so that no step by instruction shows any of it.
class ProbePassage {
public:
    ProbePassage(Stacks& stacks, ProbeQueries& queries, const Gates& gates, Traps& traps)
        : stacks_(stacks), queries_(queries), gates_(gates), traps_(traps) {}

    /// There is a resume if the stepped thread is in a probe that this step must not end in.
    Task<std::optional<Resume>> leave_probe(const Motion& step);

private:
    Stacks& stacks_;
    ProbeQueries& queries_;
    const Gates& gates_;
    Traps& traps_;
};

}  // namespace gpudap::debugger
