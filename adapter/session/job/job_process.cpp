#include "session/job/job_process.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <map>

#include "mi/text.hpp"
#include "os/process_tree.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {

std::optional<LauncherRank> rank_in_environment(const VariableReader& variable) {
    // These belong to torchrun, Open MPI, MPICH and its kin, and Slurm. Each may run inside a task of a later one.
    constexpr std::array<std::array<const char*, 2>, 4> launchers{{{"RANK", "WORLD_SIZE"},
                                                                   {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                   {"PMI_RANK", "PMI_SIZE"},
                                                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
    for (const auto& [index_name, count_name] : launchers) {
        const int index = mi::to_number<int>(variable(index_name)).value_or(-1);
        const int count = mi::to_number<int>(variable(count_name)).value_or(0);
        const std::string_view launcher = index_name;
        // `srun --pty bash` is a step of one task, and what the user runs in it is no job.
        if (index < 0 || index >= count || (count == 1 && launcher == "SLURM_PROCID")) continue;
        // Kubernetes gives a whole node a RANK, before torchrun has started there.
        if (launcher == "RANK" && variable("LOCAL_RANK").empty()) continue;
        std::string job = variable("PMIX_NAMESPACE");
        if (job.empty() && !variable("SLURM_JOB_ID").empty())
            job = variable("SLURM_JOB_ID") + "." + variable("SLURM_STEP_ID");
        return LauncherRank{index, count, job.empty() ? variable("TORCHELASTIC_RUN_ID") : job};
    }
    return std::nullopt;
}

std::string JobProcess::short_name() const {
    if (rank) return fmt::format("rank {}", rank->index);
    return id != 0 ? fmt::format("worker {}", id) : "a child process";
}

std::string JobProcess::name() const {
    if (rank) return fmt::format("{} ({}, process {})", short_name(), program, id);
    return program.empty() ? short_name() : fmt::format("{} ({})", short_name(), program);
}

VariableReader environment_of(int process) {
    std::map<std::string, std::string> variables;
    std::ifstream entries(fmt::format("/proc/{}/environ", process));
    for (std::string entry; std::getline(entries, entry, '\0');) {
        const std::size_t equals = entry.find('=');
        variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
    return [variables](const std::string& name) { return variables.contains(name) ? variables.at(name) : ""; };
}

JobProcess identify_process(int process) {
    JobProcess found{process, os::status_of(process).name, rank_in_environment(environment_of(process))};
    if (found.rank == rank_in_environment(search_places({}).variable)) found.rank.reset();
    return found;
}

int count_ranks_beside(const JobProcess& process) {
    const VariableReader variable = environment_of(process.id);
    for (const char* const name : {"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
        if (const std::optional<int> count = mi::to_number<int>(variable(name)); count && process.rank) return *count;
    }
    return 0;
}

}  // namespace gpudap::session
