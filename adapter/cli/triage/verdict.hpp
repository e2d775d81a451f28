// These write a run's outcome and summary into its report.
#pragma once

#include <optional>
#include <string>

#include "cli/triage/report.hpp"
#include "debugger/debugger.hpp"
#include "session/events.hpp"
#include "session/sources/sources.hpp"

namespace gpudap::cli {

/// The first line of `text` becomes the summary.
void conclude(json::Json& report, Outcome outcome, const std::string& text);
/// `outcome` is a hang for the timeout, and inconclusive for a signal to triage.
void conclude_cut_short(json::Json& report, Outcome outcome);
/// A program may well go on after this, so it is a note and no finding.
void note_failed_allocation(json::Json& report, const std::string& description);

/// This is all that is known of a run that has ended with no stop to examine.
struct Ending {
    session::ProcessEnded process;
    std::optional<session::SanitizerFinished> sanitizer;
    /// This is what the timeout or a signal makes of a run that shows nothing worse.
    std::optional<Outcome> cut_short;
    std::string last_warning;
};

void conclude_from_ending(json::Json& report, const Ending& ending, session::Sources& sources);

/// A run that was to stop at NaNs is not clean if some of its kernels were not watched for them.
/// Any other gets a note if its kernels had no exit fences.
Task<> doubt_unwatched_kernels(debugger::Debugger& debugger, json::Json& report);

}  // namespace gpudap::cli
