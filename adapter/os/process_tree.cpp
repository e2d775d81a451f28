#include "os/process_tree.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "mi/text.hpp"

namespace gpudap::os {
namespace {

/// The folder has an entry for each process, or for each thread of one.
std::map<pid_t, ProcessStatus> statuses_in(const std::string& folder) {
    std::map<pid_t, ProcessStatus> statuses;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (const std::optional<pid_t> id = mi::to_number<pid_t>(entry->path().filename().string()))
            statuses[*id] = status_of(*id);
    }
    return statuses;
}

}  // namespace

ProcessStatus status_of(pid_t process) {
    // The line is "PID (NAME) STATE PARENT ...", and a name may hold anything.
    std::string line;
    std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), line, '\0');
    const std::size_t name_start = line.find('(') + 1;
    const std::size_t name_end = line.rfind(')');
    if (name_end == std::string::npos) return {};
    ProcessStatus status{line.substr(name_start, name_end - name_start)};
    std::istringstream fields(line.substr(name_end + 1));
    char state = 'X';
    fields >> state >> status.parent;
    constexpr int fields_before_times = 9;
    std::string skipped;
    for (int field = 0; field < fields_before_times; ++field) fields >> skipped;
    std::uint64_t in_kernel = 0;
    fields >> status.cpu_ticks >> in_kernel;
    status.cpu_ticks += in_kernel;
    status.alive = state != 'X' && state != 'Z';
    status.suspended = state == 'T';
    return status;
}

std::map<pid_t, ProcessStatus> all_processes() {
    return statuses_in("/proc");
}

bool has_live_thread(pid_t process) {
    return status_of(process).alive || std::ranges::any_of(statuses_in("/proc/" + std::to_string(process) + "/task"),
                                                           [](const auto& thread) { return thread.second.alive; });
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
    std::map<pid_t, std::vector<pid_t>> children;
    for (const auto& [process, status] : all_processes()) children[status.parent].push_back(process);
    std::vector<pid_t> found = std::exchange(children[ancestor], {});
    for (std::size_t index = 0; index < found.size(); ++index) {
        for (const pid_t child : std::exchange(children[found[index]], {})) found.push_back(child);
    }
    return found;
}

bool is_descendant_of(pid_t process, pid_t ancestor) {
    while (process > 0) {
        process = status_of(process).parent;
        if (process == ancestor) return true;
    }
    return false;
}

}  // namespace gpudap::os
