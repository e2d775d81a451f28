// This is the follower's side of its talk with the adapter.
#pragma once

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::follower {

/// Each of these is a whole entry of an environment, as the process began with it.
struct JobEntries {
    std::string_view auditors;
    std::string_view job;
};

void join_job(char** environment);
/// The entries are empty outside a job.
const JobEntries& job_entries();

/// This waits until a debugger has attached, or the adapter has declined or gone. It does so once in each process.
/// The result says whether a debugger has come.
bool wait_for_debugger(std::string_view driver);
void tell_of_killed_child(int child, int signal, std::string_view name);

/// The kernel keeps one such choice for each process, and MPI libraries rely on theirs, so it is put back after a wait.
void note_programs_ptracer(helper::Word process);

}  // namespace gpudap::backend::follower
