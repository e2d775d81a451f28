#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "os/warden.hpp"

namespace gpudap::os {

/// A process on three pipes, in a process group of its own. The child dies with this object, and with this process even
/// if that is killed, because a debugger left behind would hold the GPU.
class ChildProcess {
public:
    /// `arguments[0]` is the program's path, and the constructor throws Error if that cannot be run. The child starts
    /// in `directory`, if that is given, and gets `death_signal` if this process ends first. With a `ward`, all that
    /// the child has started ends with it, whoever dies first.
    ChildProcess(const std::vector<std::string>& arguments, const std::map<std::string, std::string>& extra_environment,
                 const std::string& directory = {}, int death_signal = SIGKILL, const Ward& ward = {});
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() { end(); }

    pid_t pid() const { return pid_; }
    Descriptor take_input() { return std::move(input_); }
    Descriptor take_output() { return std::move(output_); }
    Descriptor take_errors() { return std::move(errors_); }

    bool has_ended() const noexcept;
    void signal(int number) const noexcept;
    /// Kills what is left of the child, and returns its status as `waitpid` gives it.
    int end() noexcept;
    /// From now on, what a ward has started in other sessions is not killed with it.
    void spare_descendants() const;

private:
    pid_t pid_ = 0;
    int status_ = 0;
    /// Our direct child is the warden if there is one, and otherwise `pid_`.
    pid_t child_ = 0;
    Descriptor input_;
    Descriptor output_;
    Descriptor errors_;
};

/// Gives words such as "exited with code 1".
std::string describe_exit_status(int status);

}  // namespace gpudap::os
