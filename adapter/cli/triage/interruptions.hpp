#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <optional>

#include "base/event_loop.hpp"
#include "cli/triage/report.hpp"

namespace gpudap::cli {

/// The timeout and the signals to triage cut a run short. If the report then takes too long, or a second signal comes,
/// the loop is stopped.
class Interruptions {
public:
    /// The callback gets a hang for the timeout, and an inconclusive outcome for a signal.
    Interruptions(EventLoop& loop, std::function<void(Outcome)> on_cut);

    void start_timeout(std::optional<std::chrono::milliseconds> timeout);
    /// This does what the timeout or a signal would. Only the first cut counts.
    void cut(Outcome outcome);
    std::optional<Outcome> cut_outcome() const { return cut_; }
    /// Nothing is cut or stopped from now on.
    void end();

private:
    void on_signal();

    EventLoop& loop_;
    std::function<void(Outcome)> on_cut_;
    std::list<SignalWatch> signals_;
    Timer timeout_{loop_};
    Timer patience_{loop_};
    std::optional<Outcome> cut_;
    bool has_had_signal_ = false;
    bool has_ended_ = false;
};

inline constexpr const char* debugger_was_too_slow = "The debugger did not answer in time.";

}  // namespace gpudap::cli
