#include "cli/triage/ranks.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <thread>

#include "base/files.hpp"
#include "base/text_lines.hpp"
#include "cli/triage/report.hpp"
#include "json/text.hpp"
#include "mi/text.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::cli {
namespace {

std::string path_of_report(const std::string& folder, int rank) {
    return fmt::format("{}/rank-{}.json", folder, rank);
}

bool has_finished(const std::string& folder, int index, const std::string& job) {
    try {
        const json::Json report = read_rank_report(path_of_report(folder, index));
        return report["rank"]["job"] == job && report["rank"]["finished"] == true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

std::optional<Rank> find_rank() {
    // These belong to Open MPI, MPICH and its kin, and Slurm. Slurm comes last, as mpirun may run inside one of its
    // steps.
    constexpr std::array<std::array<const char*, 2>, 3> launchers{{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                   {"PMI_RANK", "PMI_SIZE"},
                                                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
    const auto variable = session::search_places({}).variable;
    for (const auto& [index_name, count_name] : launchers) {
        const int index = mi::to_number<int>(variable(index_name)).value_or(-1);
        const int count = mi::to_number<int>(variable(count_name)).value_or(0);
        // `srun --pty bash` is a step of one task, in which the user expects a report on the screen.
        if (index < 0 || index >= count || count == 1) continue;
        std::string job = variable("PMIX_NAMESPACE");
        if (job.empty() && !variable("SLURM_JOB_ID").empty())
            job = variable("SLURM_JOB_ID") + "." + variable("SLURM_STEP_ID");
        return Rank{index, count, job};
    }
    return std::nullopt;
}

std::string write_rank_report(const std::string& folder, const Rank& rank, json::Json report, bool is_final) {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    std::string path = path_of_report(folder, rank.index);
    if (read_file(path).value_or(report_format).find(report_format) == std::string::npos)
        throw Error(ErrorId::invalid_request,
                    path + " is not a report, and is left as it is. Choose another folder for --reports.");
    report["rank"] = {{"index", rank.index}, {"count", rank.count}, {"job", rank.job}, {"finished", is_final}};
    OutputFile file(path, true);
    file.write(json::serialize(report) + "\n");
    file.commit();
    return path;
}

json::Json read_rank_report(const std::string& path) {
    const std::optional<std::string> bytes = read_file(path);
    if (!bytes) throw Error(ErrorId::invalid_request, fmt::format("Cannot read {}: {}.", path, why_unreadable(path)));
    const std::string text = as_utf8(*bytes, path, ErrorId::invalid_request);
    try {
        json::Json report = json::parse_json(text, "It");
        const json::Field fields(&report, "report");
        if (fields["format"].string_or("") != report_format) fields["format"].reject(report_format);
        if (fields["version"].count() > report_version)
            throw Error(ErrorId::invalid_request,
                        fmt::format("{} is in report format {}, and this gpu-dap reads up to {}. Upgrade gpu-dap.",
                                    path, fields["version"].count(), report_version));
        constexpr int most_ranks = 1 << 20;
        const json::Field rank = fields["rank"];
        if (rank["index"].count() >= rank["count"].count() || rank["count"].count() > most_ranks)
            rank["count"].reject("above the index, and at most 1,048,576");
        rank["job"].string();
        rank["finished"].boolean();
        to_junit(fields, {});
        return report;
    } catch (const json::InvalidField& error) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("{} is not a report that triage wrote for a rank. {}", path, error.what()));
    }
}

// A file system that nodes share tells nobody of a change, so this has to look again and again.
void wait_for_other_ranks(const std::string& folder, const Rank& rank, std::chrono::milliseconds grace) {
    constexpr std::chrono::milliseconds interval{200};
    const auto deadline = std::chrono::steady_clock::now() + grace;
    for (int next = 0; next < rank.count && std::chrono::steady_clock::now() < deadline;) {
        if (has_finished(folder, next, rank.job)) {
            ++next;
        } else {
            std::this_thread::sleep_for(interval);
        }
    }
}

}  // namespace gpudap::cli
