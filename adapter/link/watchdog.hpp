#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string_view>

#include "base/event_loop.hpp"
#include "link/link.hpp"

namespace gpudap::link {

/// Tells a frozen debugger from a slow one: it owes an answer, says nothing, and is suspended or uses no processor.
class Watchdog {
public:
    /// The callback runs each second for as long as the stall lasts.
    using StallCallback = std::function<void(const Stall&)>;

    /// `debugger` is missing if the debugger is on another machine.
    Watchdog(EventLoop& loop, std::optional<pid_t> debugger, StallCallback on_stall)
        : debugger_(debugger), on_stall_(std::move(on_stall)), timer_(loop) {}

    void on_sent(mi::Token token, Effect effect);
    void on_line(std::string_view line);
    /// The user will not wait much longer, however busy the debugger is.
    void on_cancel() { seconds_since_cancel_ = 0; }
    void stop() { is_stopped_ = true; }

private:
    struct Owed {
        mi::Token token = 0;
        bool is_quick = false;
    };

    void start_timer();
    void tick();
    std::optional<Stall> examine(pid_t debugger);

    std::optional<pid_t> debugger_;
    StallCallback on_stall_;
    Timer timer_;
    std::deque<Owed> owed_;
    bool is_ticking_ = false;
    bool is_stopped_ = false;
    int silent_seconds_ = 0;
    int idle_seconds_ = 0;
    std::optional<int> seconds_since_cancel_;
    std::uint64_t cpu_ticks_ = 0;
};

}  // namespace gpudap::link
