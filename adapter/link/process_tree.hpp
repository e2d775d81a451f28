#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace gpudap::link {

struct ProcessStatus {
    std::string name;
    pid_t parent = 0;
    /// False for one that is gone, or only waits to be reaped.
    bool alive = false;
};

ProcessStatus status_of(pid_t process);

/// Children, their children, and so on.
std::vector<pid_t> descendants_of(pid_t ancestor);

}  // namespace gpudap::link
