#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// The host and the GPU run side by side, but the debugger tracks one stop at a time. This policy makes up for the two
/// ways in which that shows after a stop on the host, and leaves all else to another policy:
///  - GPU threads that reached a breakpoint at the same moment would be released unreported. It reports one of them
///    in place of the next resume.
///  - If a GPU thread is stepped meanwhile, the host thread hits the breakpoint it stands on again. It hides that.
class HostStops final : public debugger::StopPolicy {
public:
    HostStops(debugger::Debugger& debugger, std::unique_ptr<debugger::StopPolicy> inner)
        : debugger_(debugger), inner_(std::move(inner)) {}

    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume request) override;
    Task<Verdict> on_stop(debugger::Stop stop) override;

private:
    Task<std::optional<debugger::Stop>> waiting_hit();

    debugger::Debugger& debugger_;
    std::unique_ptr<debugger::StopPolicy> inner_;
    /// The latest stop was on the host, and nobody has looked at the GPU's breakpoints since.
    bool gpu_unchecked_ = false;
    /// A stop on the host that its thread has not been moved from.
    std::optional<debugger::Stop> standing_;
    bool gpu_stepped_ = false;
    bool proceeding_ = false;
};

}  // namespace gpudap::gpu
