#pragma once

#include <optional>
#include <string>

#include "gpu/alarms/alarm_stops.hpp"
#include "gpu/search/search.hpp"

namespace gpudap::gpu {

/// This handler suits a debugger that halts the whole GPU at once, and names only one of the threads that wait at a
/// breakpoint. Nothing resumes before the search has seen who else waits.
///
/// The host and the GPU run side by side, but such a debugger tracks one halt at a time. So GPU threads that reach a
/// breakpoint just as something else halts the program would be released unreported. And a host thread hits the
/// breakpoint that it stands on again if a GPU thread is stepped meanwhile. This handler makes up for both.
class WholeGpuHits final : public debugger::HitHandler {
public:
    WholeGpuHits(debugger::Debugger& debugger, Search& search) : debugger_(debugger), search_(search) {}

    bool takes_long_before(const debugger::Motion& motion) const override;
    Task<std::optional<debugger::Stop>> stop_owed_before(const debugger::Motion& motion) override;
    Task<> before_motion(const debugger::Motion& motion) override;
    Task<> before_resume(const debugger::Motion& motion) override;
    Task<bool> passes(debugger::Halt& halt, const debugger::Motion& motion) override;
    Task<std::optional<debugger::Stop>> stop_owed_after(const debugger::Halt& halt,
                                                        const debugger::Motion& motion) override;
    bool proceeds_from_host(const debugger::Halt& halt) const override;
    Task<> before_report(debugger::Stop& stop) override;
    void on_program_ended(bool was_killed) override { search_.on_program_ended(was_killed); }

private:
    Task<std::optional<debugger::Stop>> unreported_hit();
    bool repeats_host_hit(const debugger::Stop& stop, const debugger::Motion& motion);
    bool echoes_shown_api_error();

    debugger::Debugger& debugger_;
    Search& search_;
    AlarmStops alarms_{debugger_};
    /// The latest halt was not for a GPU thread's hit, and nobody has looked at the GPU's breakpoints since.
    bool is_gpu_unchecked_ = false;
    /// The host thread of this halt has not been moved from it.
    std::optional<debugger::Stop> standing_host_;
    bool was_gpu_stepped_ = false;
    std::string shown_api_error_;
};

}  // namespace gpudap::gpu
