#include "os/leftover_watchpoints.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <thread>

#include "mi/text.hpp"

namespace gpudap::os {
namespace {

void disable_in_thread([[maybe_unused]] pid_t thread, [[maybe_unused]] std::chrono::steady_clock::time_point deadline) {
#ifdef __x86_64__
    if (::ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return;
    ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    int status = 0;
    // A thread that is inside a driver may not halt. It is let go when this process ends.
    while (::waitpid(thread, &status, __WALL | WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline) return;
        std::this_thread::yield();
    }
    constexpr std::size_t control_register = offsetof(user, u_debugreg) + (7 * sizeof(long));
    ::ptrace(PTRACE_POKEUSER, thread, control_register, 0L);
    // The thread may have halted for a signal of the program's own, which it must still get.
    const bool has_own_signal = status >> 16 == 0 && WSTOPSIG(status) != SIGTRAP;
    ::ptrace(PTRACE_DETACH, thread, nullptr, long{has_own_signal ? WSTOPSIG(status) : 0});
#endif
}

}  // namespace

void disable_leftover_watchpoints(pid_t process) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    std::error_code error;
    for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", process), error), end;
         !error && entry != end; entry.increment(error)) {
        if (const auto thread = mi::to_number<pid_t>(entry->path().filename().string()))
            disable_in_thread(*thread, deadline);
    }
}

}  // namespace gpudap::os
