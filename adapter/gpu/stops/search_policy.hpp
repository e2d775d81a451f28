#pragma once

#include <optional>
#include <string>

#include "gpu/search/search.hpp"
#include "gpu/stops/host_stops.hpp"

namespace gpudap::gpu {

/// The policy of a live run. It lets nothing resume before the search has seen who waits at a breakpoint, and leaves
/// steps and host stops to `StepKeeper` and `HostStops`.
class SearchPolicy final : public debugger::StopPolicy {
public:
    SearchPolicy(debugger::Debugger& debugger, Search& search);

    bool takes_long_before(const debugger::Resume& request) const override;
    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume request) override;
    Task<Verdict> on_stop(debugger::Stop stop) override;
    void on_program_ended() override { search_.on_program_ended(); }

private:
    /// A failed launch stops the debugger a second time, when the program asks for its last error.
    bool echoes_shown_error();
    /// Readies the breakpoints for a run, unless the user has meanwhile asked for a pause: then it gives that stop.
    Task<std::optional<debugger::Stop>> prepare_run(debugger::AnyThread thread);

    debugger::Debugger& debugger_;
    Search& search_;
    HostStops inner_;
    std::string shown_api_error_;
    /// The GPU thread that the user is stepping.
    std::optional<backend::GpuThread> stepping_;
    /// The last to be sent, which for one step of the user's may be one of several.
    debugger::Motion motion_ = debugger::Motion::proceed;
};

}  // namespace gpudap::gpu
