// Under mpirun or srun, each rank's triage leaves a report in a folder that all share.
#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "json/field.hpp"

namespace gpudap::cli {

struct Rank {
    int index = 0;
    int count = 1;
    /// All ranks of one run have the same job. The text is empty if the launcher names none.
    std::string job;
};

/// The rank comes from the launcher's environment.
std::optional<Rank> find_rank();

/// The result is the file's path. A failed write throws Error.
std::string write_rank_report(const std::string& folder, const Rank& rank, json::Json report, bool is_final);
/// This throws an Error that names the file, unless it is a report that this release can read.
json::Json read_rank_report(const std::string& path);

/// A launcher kills all ranks as soon as one fails, so that one waits for their reports, up to `grace`.
void wait_for_other_ranks(const std::string& folder, const Rank& rank, std::chrono::milliseconds grace);

}  // namespace gpudap::cli
