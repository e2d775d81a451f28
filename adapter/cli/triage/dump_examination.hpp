// These examine a job through the dumps that its GPU driver writes, with no debugger on the job itself.
#pragma once

#include <string>
#include <vector>

#include "cli/triage/examination.hpp"

namespace gpudap::cli {

/// The result is empty if the paths name one process's dumps, and else lists those of many. Each path is a file or a
/// folder, and a folder with no dump causes an Error.
std::vector<std::string> find_many_dumps(const std::vector<std::string>& paths);
/// The plan gives the subject, and the keys for all but the file.
json::Json examine_dumps(const Examination& plan, const std::vector<std::string>& files);

/// This runs the plan's program to its end or its timeout, and then examines the dumps that it has left.
json::Json run_for_dumps(const Examination& plan);

}  // namespace gpudap::cli
