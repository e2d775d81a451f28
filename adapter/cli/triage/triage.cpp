#include "cli/triage/triage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "cli/printable.hpp"
#include "cli/triage/dump_examination.hpp"
#include "cli/triage/examination.hpp"
#include "cli/triage/merge.hpp"
#include "cli/triage/ranks.hpp"
#include "session/secrets/launch_secrets.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

std::chrono::milliseconds from_seconds(double seconds) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

/// The program has a terminal of its own, which nobody types in. This gives the redirections that hand it our stdin,
/// through a descriptor that it inherits. To open stdin anew would lose its offset, and fail for a socket.
std::string redirect_own_input() {
    const int copy = ::fcntl(STDIN_FILENO, F_DUPFD, STDERR_FILENO + 1);
    return copy < 0 ? "<&-" : fmt::format("<&{0} {0}<&-", copy);
}

/// The subject is in the report even if the launch fails, before the session has seen any secret.
std::string describe_command(const std::vector<std::string>& command) {
    session::Secrets secrets;
    secrets.consider_arguments(command);
    session::consider_own_environment(secrets);
    return secrets.mask(fmt::to_string(fmt::join(command, " ")));
}

Examination plan_examination(const TriageOptions& options) {
    Examination plan{.subject = describe_command(options.command),
                     .keys = {{"stopOnEntry", options.process != 0 && options.timeout == 0},
                              {"noDebug", false},
                              {"console", "internalConsole"},
                              {"onApiError", options.ignores_api_errors ? "ignore" : "stop"}}};
    // A sanitizer reports what a debugger only warns of.
    if (options.ignores_api_errors && !options.sanitizer.empty()) plan.keys["onApiError"] = "hide";
    if (options.timeout > 0) plan.timeout = from_seconds(options.timeout);
    plan.grace = from_seconds(options.grace);
    plan.dump_folder = options.dumps;
    Json& keys = plan.keys;
    if (options.blocks_launches) keys["launchBlocking"] = true;
    if (options.stops_at_nans) keys["stopOnNan"] = true;
    if (options.ignores_children) keys["followChildren"] = false;
    if (!options.command.empty()) keys["program"] = options.command.front();
    for (const auto& [key, value] : {std::pair{"sanitizer", options.sanitizer},
                                     {"debuggerPath", options.debugger_path},
                                     {"record", options.record},
                                     {"replay", options.replay}}) {
        if (!value.empty()) keys[key] = value;
    }
    if (!options.core_files.empty()) {
        keys["coreFile"] = options.core_files;
        plan.subject = fmt::to_string(fmt::join(options.core_files, " and "));
    } else if (options.process != 0) {
        keys["pid"] = options.process;
        plan.subject = fmt::format("process {}", options.process);
    } else if (!options.replay.empty()) {
        plan.subject = options.replay;
    } else {
        std::string line = redirect_own_input();
        for (std::size_t index = 1; index < options.command.size(); ++index)
            line += " " + shell_quote(options.command[index]);
        keys["args"] = line;
    }
    // Neither a core dump nor a replay runs.
    if (!options.core_files.empty() || !options.replay.empty()) keys["onApiError"] = "ignore";
    return plan;
}

void carry_out(const Examination& plan, const TriageOptions& options, const std::function<void(Json)>& on_report) {
    if (const std::vector<std::string> dumps = find_many_dumps(options.core_files); !dumps.empty()) {
        if (!options.record.empty())
            throw Error(ErrorId::invalid_request, "A recording holds one process. Give --record with one dump.");
        on_report(examine_dumps(plan, dumps));
    } else if (!options.dumps.empty()) {
        on_report(run_for_dumps(plan));
    } else {
        examine(plan, on_report);
    }
}

int deliver(const Rendering& rendering, const TriageOptions& options) {
    std::cout << (options.json ? printable_json(rendering.json) : rendering.text) << std::flush;
    if (!options.junit.empty()) write_junit(options.junit, triage_suite, rendering.cases);
    return exit_code_of(rendering.outcome);
}

int triage_rank(TriageOptions options, Rank rank) {
    rank.round = next_round(options.reports, rank);
    const std::string subject = describe_command(options.command);
    if (options.json || !options.junit.empty()) {
        const std::string refusal =
            "Each rank writes its own report. Give --json or --junit to 'gpu-dap triage --merge " + options.reports +
            "'.";
        // A merge would otherwise take the reports of the run before for this one's.
        write_rank_report(options.reports, rank, new_report(subject, Outcome::error, refusal), true);
        throw Error(ErrorId::invalid_request, refusal);
    }
    write_rank_report(options.reports, rank,
                      new_report(subject, Outcome::inconclusive, "It was killed before it could report."), false);
    if (!options.record.empty()) {
        std::filesystem::path file = options.record;
        options.record =
            file.replace_filename(fmt::format("{}-{}{}", file.stem().string(), rank.index, file.extension().string()));
    }
    const Examination plan = plan_examination(options);
    Outcome outcome = Outcome::error;
    carry_out(plan, options, [&](const Json& report) {
        outcome = outcome_of({&report, "report"});
        const std::string path = write_rank_report(options.reports, rank, report, true);
        if (outcome == Outcome::clean) return;
        std::cout << printable(fmt::format("rank {}: {}: {} See {}.", rank.index, to_string(outcome),
                                           report.value("summary", ""), path))
                  << '\n'
                  << std::flush;
        if (outcome != Outcome::inconclusive) wait_for_other_ranks(options.reports, rank, from_seconds(options.grace));
    });
    return exit_code_of(outcome);
}

}  // namespace

int triage(const TriageOptions& options) {
    const bool runs =
        options.core_files.empty() && options.process == 0 && options.replay.empty() && options.merge.empty();
    if (runs && options.command.empty())
        throw Error(ErrorId::invalid_request,
                    "There is nothing to triage. Give '-- PROGRAM ARGS...', --core, --pid, --replay or --merge.");
    const std::optional<Rank> rank = runs ? find_rank() : std::nullopt;
    if (rank && rank->count > 1) return triage_rank(options, *rank);
    if (!options.junit.empty()) require_junit_path(options.junit);
    if (!options.merge.empty()) return deliver(merge_reports(options.merge), options);

    int exit_code = 0;
    const Examination plan = plan_examination(options);
    carry_out(plan, options, [&](const Json& report) {
        // A lone rank reports on the screen, but must not leave an earlier job's reports to stand for it.
        if (rank && has_report(options.reports, *rank)) write_rank_report(options.reports, *rank, report, true);
        const json::Field fields(&report, "report");
        exit_code = deliver(
            {outcome_of(fields), report, to_text(fields), {to_junit(fields, fields["subject"].string())}}, options);
    });
    return exit_code;
}

}  // namespace gpudap::cli
