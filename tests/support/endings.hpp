// The ways in which a session is cut off.
#pragma once

#include <array>
#include <csignal>
#include <string_view>

#include "support/dap_client.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {

inline constexpr std::array<std::string_view, 6> endings{"disconnect",        "close its input",
                                                         "close its output",  "kill the adapter",
                                                         "kill the debugger", "freeze the debugger"};

/// The adapter's own children are the warden, or a pipe's program, and those that build probes and patches.
inline pid_t debugger_of(const DapClient& client) {
    std::vector<pid_t> processes = os::descendants_of(client.pid());
    std::erase_if(processes, [&client](pid_t each) { return os::status_of(each).parent == client.pid(); });
    return processes.at(0);
}

/// Waits for nothing. A user whose debugger has frozen presses Stop.
inline void bring_about(std::string_view ending, DapClient& client) {
    if (ending == "close its input") client.close_input();
    if (ending == "close its output") client.close_output();
    if (ending == "kill the adapter") ::kill(client.pid(), SIGKILL);
    if (ending == "kill the debugger") ::kill(debugger_of(client), SIGKILL);
    if (ending == "freeze the debugger") ::kill(debugger_of(client), SIGSTOP);
    if (ending == "freeze the debugger" || ending == "disconnect") client.send("disconnect");
}

}  // namespace gpudap::test
