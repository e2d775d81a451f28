#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpudap::os {

struct ProcessStatus {
    std::string name;
    pid_t parent = 0;
    /// False for one that is gone, or only waits to be reaped.
    bool alive = false;
    /// By a signal, and not by a debugger.
    bool suspended = false;
    std::uint64_t cpu_ticks = 0;
};

ProcessStatus status_of(pid_t process);
std::map<pid_t, ProcessStatus> all_processes();

/// Children, their children, and so on.
std::vector<pid_t> descendants_of(pid_t ancestor);

}  // namespace gpudap::os
