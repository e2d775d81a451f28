#include "cli/triage/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/triage/run_log.hpp"
#include "session/inspection/result_json.hpp"

namespace gpudap::cli {
namespace {

void add_findings(json::Json& report, const session::SanitizerFinished& sanitizer, session::Sources& sources) {
    for (const gpu::Finding& finding : sanitizer.findings) {
        const json::Json found = session::to_json(finding, sources);
        if (finding.first.is_failed_allocation) {
            note_failed_allocation(report, found["text"]);
        } else {
            report["findings"].push_back(found);
        }
    }
    if (sanitizer.checked_whole_run || !report["findings"].empty()) report["notes"].push_back(sanitizer.verdict);
}

}  // namespace

void conclude(json::Json& report, Outcome outcome, const std::string& text) {
    const std::size_t line_end = text.find('\n');
    report.update({{"outcome", to_string(outcome)}, {"summary", text.substr(0, line_end)}});
    if (line_end != std::string::npos && report["findings"].empty())
        report["notes"].push_back(text.substr(line_end + 1));
}

void conclude_cut_short(json::Json& report, Outcome outcome) {
    conclude(report, outcome,
             outcome == Outcome::hang ? "The program was still running at the timeout." : "The run was interrupted.");
}

void note_failed_allocation(json::Json& report, const std::string& description) {
    const json::Json note = "An allocation failed, and the program was left to deal with that. " + description;
    json::Json& notes = report["notes"];
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
}

Task<> doubt_unwatched_kernels(debugger::Debugger& debugger, json::Json& report) {
    const bool seeks_nans = debugger.target().gpu_options.stops_at_nans;
    if (!debugger.processes().has_driver()) co_return;
    const std::vector<std::string> kernels = debugger.monitors().unmonitored_kernels();
    std::string reason = debugger.monitors().why_impossible();
    if (!kernels.empty()) report["unwatchedKernels"] = kernels;
    if (report["outcome"] != to_string(Outcome::clean)) co_return;
    const debugger::ProbeQueries::Launch launch = co_await debugger.probes().running_launch();
    if (reason.empty() && !launch.has_helper_started) reason = debugger.backend().setup().why_helper_may_not_start();
    if (!reason.empty() && seeks_nans) {
        conclude(report, Outcome::inconclusive,
                 "No kernel was watched for NaNs, because " + in_terms_of_options(reason) + ".");
    } else if (!reason.empty() && debugger.backend().setup().has_probes()) {
        report["notes"].push_back("A bad store just before optimised code exits would not have been seen, because " +
                                  in_terms_of_options(reason) +
                                  ". Run the program with no debugger too, or with --sanitizer memcheck.");
    } else if (!kernels.empty()) {
        conclude(report, Outcome::inconclusive,
                 fmt::format("No NaN was seen, but these kernels could not be watched: {}.",
                             debugger::list_kernel_names(kernels)));
    }
}

void conclude_from_ending(json::Json& report, const Ending& ending, session::Sources& sources) {
    const auto& [exit_code, signal_name] = ending.process;
    const std::optional<session::SanitizerFinished>& sanitizer = ending.sanitizer;
    if (exit_code) report["exitCode"] = *exit_code;
    if (sanitizer) add_findings(report, *sanitizer, sources);
    if (report["findings"].empty() && !signal_name.empty() && !ending.cut_short) {
        report["findings"].push_back(
            {{"kind", "signal"}, {"name", signal_name}, {"text", "The program was ended by " + signal_name + "."}});
    }

    if (!report["findings"].empty()) {
        conclude(report, Outcome::fault, report["findings"][0]["text"]);
    } else if (ending.cut_short) {
        conclude_cut_short(report, *ending.cut_short);
    } else if (sanitizer && !sanitizer->checked_whole_run) {
        conclude(report, Outcome::error, sanitizer->verdict);
    } else if (!exit_code) {
        conclude(report, Outcome::error, ending.last_warning.empty() ? "The debugger has ended." : ending.last_warning);
    } else {
        conclude(report, exit_code == 0 ? Outcome::clean : Outcome::failed,
                 fmt::format("The program exited with code {}, and no fault was seen.", *exit_code));
        if (!sanitizer || sanitizer->tool != "memcheck")
            report["notes"].push_back(
                "A small overrun usually stays inside mapped memory, and shows only under --sanitizer memcheck.");
    }
}

}  // namespace gpudap::cli
