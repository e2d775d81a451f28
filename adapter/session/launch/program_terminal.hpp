#pragma once

#include <memory>
#include <string_view>

#include "os/terminal_relay.hpp"
#include "session/events.hpp"
#include "session/launch/launch_config.hpp"

namespace gpudap::session {

/// Joins the program's terminal to one that the client opens. That one is kept across restarts.
class ProgramTerminal {
public:
    ProgramTerminal(EventLoop& loop, const EventSender& events) : loop_(loop), events_(events) {}

    /// Serves the console that `config` asks for. If that cannot be had, it changes `config` to the debug console, and
    /// adds a warning. `terminal` is null for a program that has none of ours.
    Task<> connect(LaunchConfig& config, os::Terminal* terminal, bool client_has_terminal);
    /// Call this before the program's terminal is destroyed.
    void disconnect();
    void stop_waiting();
    void show(std::string_view bytes);

private:
    EventLoop& loop_;
    const EventSender& events_;
    std::unique_ptr<os::TerminalRelay> relay_;
};

}  // namespace gpudap::session
