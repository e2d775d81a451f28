#include "cli/triage/ranks.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/output_file.hpp"
#include "base/text_lines.hpp"
#include "cli/triage/report.hpp"
#include "json/text.hpp"
#include "session/job/job_process.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::cli {
namespace {

std::string path_of_report(const std::string& folder, int rank) {
    return fmt::format("{}/rank-{}.json", folder, rank);
}

double seconds_since_1970() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<Rank> rank_in(const std::string& path) {
    try {
        return rank_of(read_rank_report(path));
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

std::optional<Rank> find_rank() {
    const std::optional<session::LauncherRank> rank = session::rank_in_environment(session::search_places({}).variable);
    if (!rank) return std::nullopt;
    return Rank{.index = rank->index, .count = rank->count, .job = rank->job, .started = seconds_since_1970()};
}

bool has_report(const std::string& folder, const Rank& rank) {
    return rank_in(path_of_report(folder, rank.index)).has_value();
}

int next_round(const std::string& folder, const Rank& rank) {
    const std::optional<Rank> earlier = rank_in(path_of_report(folder, rank.index));
    return earlier && earlier->job == rank.job && earlier->count == rank.count ? earlier->round + 1 : 1;
}

Rank rank_of(const json::Json& report) {
    const json::Field rank = json::Field(&report, "report")["rank"];
    const auto time = [&](const char* name) {
        const json::Json value = report["rank"].value(name, json::Json(0));
        if (!value.is_number()) rank[name].reject("a number");
        return value.get<double>();
    };
    return {rank["index"].count(), rank["count"].count(), rank["job"].string(),      rank["round"].count_or(1),
            time("started"),       time("reported"),      rank["finished"].boolean()};
}

// Some launchers name no job, or the same one each time. A rank that had ended before another began may still be of the
// same run, if it was quick, so it is left over only if the other has run again since or began much later.
bool is_left_over(const Rank& other, const Rank& rank) {
    constexpr double most_seconds_between_starts = 60;
    const double gap = rank.started - other.reported;
    return other.job != rank.job || other.count != rank.count ||
           (gap > 0 && (other.round < rank.round || gap > most_seconds_between_starts));
}

std::string write_rank_report(const std::string& folder, const Rank& rank, json::Json report, bool is_final) {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    std::string path = path_of_report(folder, rank.index);
    report["rank"] = {{"index", rank.index},
                      {"count", rank.count},
                      {"job", rank.job},
                      {"finished", is_final},
                      {"round", rank.round},
                      {"started", rank.started},
                      {"reported", seconds_since_1970()}};
    const Replaceable reports{[](const std::string& file) { return rank_in(file).has_value(); },
                              "is not a report, and is left as it is. Choose another folder for --reports."};
    write_file(path, reports, json::serialize(report) + "\n");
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
        rank_of(report);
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
        const std::optional<Rank> other = rank_in(path_of_report(folder, next));
        if (other && other->has_finished && !is_left_over(*other, rank)) {
            ++next;
        } else {
            std::this_thread::sleep_for(interval);
        }
    }
}

}  // namespace gpudap::cli
