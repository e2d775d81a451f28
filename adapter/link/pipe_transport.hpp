#pragma once

#include <map>
#include <string>
#include <vector>

namespace gpudap::link {

/// A pipe is a program such as ssh, which runs a command somewhere else and joins its stdio to ours.
struct PipeTransport {
    std::string program;
    std::vector<std::string> arguments;
    std::string directory;
    std::map<std::string, std::string> environment;
    /// This is false if the user has said that the pipe takes the command as separate words.
    bool quotes_command = true;

    /// Such a program ends all of its job itself, and would start another job for a second command.
    bool is_job_launcher() const;
    /// Gives the command line that runs `words` at the other end.
    std::vector<std::string> wrap(const std::vector<std::string>& words) const;
};

}  // namespace gpudap::link
