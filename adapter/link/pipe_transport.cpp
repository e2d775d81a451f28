#include "link/pipe_transport.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/shell.hpp"

namespace gpudap::link {
namespace {

constexpr std::string_view command_placeholder = "${debuggerCommand}";

std::string name_of(const PipeTransport& pipe) {
    return pipe.program.substr(pipe.program.rfind('/') + 1);
}

/// These programs run their arguments as they are, where ssh and `sh -c` hand one string to a shell.
bool takes_words(const PipeTransport& pipe) {
    constexpr std::array<std::string_view, 8> runners{"docker",      "podman", "kubectl", "apptainer",
                                                      "singularity", "srun",   "wsl",     "wsl.exe"};
    const std::string last = pipe.arguments.empty() ? "" : pipe.arguments.back();
    if (last == "-c" || last == "-lc" || last == "-ic") return false;
    return !pipe.quotes_command || std::ranges::count(runners, name_of(pipe)) > 0;
}

}  // namespace

bool PipeTransport::is_job_launcher() const {
    return name_of(*this) == "srun";
}

std::vector<std::string> PipeTransport::wrap(const std::vector<std::string>& words) const {
    std::string command;
    for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_quote(word);

    std::vector<std::string> line{program};
    // Inside an allocation, srun would start a debugger for each of its tasks.
    if (is_job_launcher()) line.insert(line.end(), {"--nodes=1", "--ntasks=1"});
    bool placed = false;
    for (std::string argument : arguments) {
        if (const std::size_t at = argument.find(command_placeholder); at != std::string::npos) {
            argument.replace(at, command_placeholder.size(), command);
            placed = true;
        }
        line.push_back(std::move(argument));
    }
    if (placed) return line;
    if (takes_words(*this)) {
        line.insert(line.end(), words.begin(), words.end());
    } else {
        line.push_back(command);
    }
    return line;
}

}  // namespace gpudap::link
