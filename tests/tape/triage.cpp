#include <nlohmann/json.hpp>

#include <chrono>
#include <iostream>

#include "cli/triage/examination.hpp"
#include "cli/triage/report.hpp"
#include "json/text.hpp"
#include "tape/tape.hpp"

namespace gpudap::tape {
namespace {

int print_report(const json::Json& report) {
    std::cout << json::serialize(report) << '\n' << std::flush;
    return cli::exit_code_of(cli::outcome_of({&report, "report"}));
}

}  // namespace

int triage_live(const std::string& run_path, const std::string& plan) {
    const json::Json fields = json::parse_json(plan);
    cli::Examination examination{
        .subject = fields.at("subject"), .keys = fields.at("keys"), .connector = recording_connector(run_path)};
    if (fields.contains("timeout")) examination.timeout = std::chrono::seconds(fields.at("timeout").get<int>());
    int exit_code = 0;
    cli::examine(examination, [&exit_code](const json::Json& report) { exit_code = print_report(report); });
    return exit_code;
}

int triage_tape(const std::string& tape_path) {
    cli::Playback playback(tape_path);
    const cli::Reexamination again = cli::examine_again(playback);
    require_complete(tape_path, again.missing_commands);
    return print_report(again.report);
}

}  // namespace gpudap::tape
