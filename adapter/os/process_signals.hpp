#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpudap::os {

struct SignalSet {
    std::uint64_t bits = 0;

    bool has(int number) const { return number >= 1 && number <= 64 && ((bits >> (number - 1)) & 1) != 0; }
};

struct ProcessSignals {
    /// Only the main thread's mask is known.
    SignalSet blocked;
    SignalSet ignored;
    SignalSet caught;
    /// These were sent to the whole process, and no thread has taken them yet.
    SignalSet pending;
    /// This is the process that sees each signal first, or 0.
    pid_t tracer = 0;
};

/// Reads the text of /proc/PID/status. Any other text gives nothing.
std::optional<ProcessSignals> parse_process_signals(std::string_view status);
std::optional<ProcessSignals> signals_of(pid_t process);

/// Says whether the signal was sent to one of the process's threads, which has yet to take it.
bool is_pending_in_a_thread(pid_t process, int signal);

/// Says whether the process is traced by `ancestor`, or by one of its descendants.
bool is_traced_from_under(pid_t process, pid_t ancestor);

/// Says whether the main thread stands still for its tracer.
bool is_held_by_tracer(pid_t process);

/// A tracer never sees a signal that is blocked, or that the program takes with `sigwait` or `signalfd`.
bool may_take_unseen_by_tracer(pid_t process, int signal);

}  // namespace gpudap::os
