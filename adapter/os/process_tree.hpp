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
    /// A process that only waits to be reaped is not alive.
    bool alive = false;
    /// A signal suspends a process. One that a debugger has halted does not count.
    bool suspended = false;
    std::uint64_t cpu_ticks = 0;
};

ProcessStatus status_of(pid_t process);
std::map<pid_t, ProcessStatus> all_processes();
/// The status of a process is that of its main thread, which may end before the others.
bool has_live_thread(pid_t process);

std::vector<pid_t> descendants_of(pid_t ancestor);
bool is_descendant_of(pid_t process, pid_t ancestor);

}  // namespace gpudap::os
