#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/playback.hpp"
#include "json/field.hpp"
#include "session/launch/connection.hpp"

namespace gpudap::cli {

struct Examination {
    std::string subject;
    /// These are the keys of a launch configuration.
    json::Json keys;
    std::optional<std::chrono::milliseconds> timeout;
    /// After the first fault in a job, its other processes get so long to fault or to end too.
    std::chrono::milliseconds grace{0};
    /// With a folder, no debugger runs, and the driver writes its dumps there.
    std::string dump_folder;
    /// A child of a job is held until its debugger is ready.
    std::shared_ptr<session::Hold> hold;
    session::Connector connector = session::user_connector();
};

/// Runs a job up to the first fault, the timeout or the end. `on_report` is called once, while the program is still
/// there. Afterwards a program that was started is ended, and any other is let go.
void examine(const Examination& examination, const std::function<void(json::Json)>& on_report);

/// Says whether `examine` made the recording. Such a recording has no DAP in it, and the report is its one answer.
bool is_of_triage(const recording::Recording& recording);

struct Reexamination {
    json::Json report;
    /// `examine` would have written this to stderr.
    std::string log;
    std::vector<std::string> missing_commands;
};

/// Examines a recorded run once more. A timeout or a signal comes where it came then.
Reexamination examine_again(Playback& playback);

}  // namespace gpudap::cli
