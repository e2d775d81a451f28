#include "cli/triage/triage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "cli/printable.hpp"
#include "cli/triage/examination.hpp"
#include "cli/triage/merge.hpp"
#include "cli/triage/ranks.hpp"
#include "json/text.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

std::chrono::milliseconds from_seconds(double seconds) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

/// The program has a terminal of its own, which nobody types in.
std::string path_of_own_input() {
    struct stat input{};
    const bool can_be_opened = ::fstat(STDIN_FILENO, &input) == 0 && !S_ISSOCK(input.st_mode);
    return can_be_opened ? fmt::format("/proc/{}/fd/0", ::getpid()) : "/dev/null";
}

/// A debugger stops at these too, though they are no fault.
std::string command_to_pass_signals() {
    constexpr int first_real_time = 33;
    constexpr int last_real_time = 64;
    std::string command = "handle SIGHUP SIGQUIT SIGUSR1 SIGUSR2 SIGPIPE SIGTERM SIGCONT SIGXCPU SIGXFSZ SIGPWR";
    for (int number = first_real_time; number <= last_real_time; ++number) command += fmt::format(" SIG{}", number);
    return command + " nostop noprint pass";
}

Examination plan_examination(const TriageOptions& options) {
    Examination plan{.subject = fmt::to_string(fmt::join(options.command, " ")),
                     .keys = {{"stopOnEntry", options.process != 0 && options.timeout == 0},
                              {"noDebug", false},
                              {"console", "internalConsole"},
                              {"onApiError", options.ignores_api_errors ? "ignore" : "stop"},
                              {"setupCommands", {command_to_pass_signals()}}}};
    if (options.timeout > 0) plan.timeout = from_seconds(options.timeout);
    Json& keys = plan.keys;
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
        std::string line = "< " + path_of_own_input();
        for (std::size_t index = 1; index < options.command.size(); ++index)
            line += " " + shell_quote(options.command[index]);
        keys["args"] = line;
    }
    // Neither a core dump nor a replay runs.
    if (!options.core_files.empty() || !options.replay.empty())
        keys.update({{"onApiError", "ignore"}, {"setupCommands", nullptr}});
    return plan;
}

int deliver(const Rendering& rendering, const TriageOptions& options) {
    std::cout << (options.json ? json::serialize(rendering.json) + "\n" : rendering.text) << std::flush;
    if (!options.junit.empty()) write_junit(options.junit, "gpu-dap triage", rendering.cases);
    return exit_code_of(rendering.outcome);
}

int triage_rank(TriageOptions options, const Rank& rank) {
    if (options.json || !options.junit.empty())
        throw Error(ErrorId::invalid_request,
                    "Each rank writes its own report. Give --json or --junit to 'gpu-dap triage --merge " +
                        options.reports + "'.");
    if (!options.record.empty()) {
        std::filesystem::path file = options.record;
        options.record =
            file.replace_filename(fmt::format("{}-{}{}", file.stem().string(), rank.index, file.extension().string()));
    }
    const Examination plan = plan_examination(options);
    write_rank_report(options.reports, rank,
                      new_report(plan.subject, Outcome::inconclusive, "It was killed before it could report."), false);
    Outcome outcome = Outcome::error;
    examine(plan, [&](const Json& report) {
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
    if (const std::optional<Rank> rank = find_rank(); rank && runs) return triage_rank(options, *rank);
    if (!options.junit.empty()) require_junit_path(options.junit);
    if (!options.merge.empty()) return deliver(merge_reports(options.merge), options);

    int exit_code = 0;
    const Examination plan = plan_examination(options);
    examine(plan, [&](const Json& report) {
        const json::Field fields(&report, "report");
        exit_code = deliver({outcome_of(fields), report, to_text(fields), {to_junit(fields, plan.subject)}}, options);
    });
    return exit_code;
}

}  // namespace gpudap::cli
