// These say who a process is, among the many of a job.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace gpudap::session {

struct LauncherRank {
    int index = 0;
    int count = 1;
    /// All ranks of one run have the same job. The text is empty if the launcher names none.
    std::string job;

    bool operator==(const LauncherRank&) const = default;
};

using VariableReader = std::function<std::string(const std::string& name)>;

/// This gives the rank that the innermost launcher has put into an environment.
std::optional<LauncherRank> rank_in_environment(const VariableReader& variable);

struct JobProcess {
    /// The id is 0 if it is not known, and the program's name is then empty.
    int id = 0;
    std::string program;
    std::optional<LauncherRank> rank;

    /// This gives "rank 1" or "worker 4711".
    std::string short_name() const;
    /// This adds the program, and for a rank its process.
    std::string name() const;
};

/// The reader gives the environment with which a process of this machine began.
VariableReader environment_of(int process);
/// A rank that the process has only inherited from the adapter is not its own.
JobProcess identify_process(int process);
/// This counts the ranks of its job on its machine, itself included. The result is 0 if the launcher does not say.
int count_ranks_beside(const JobProcess& process);

}  // namespace gpudap::session
