#pragma once

#include <string>
#include <vector>

#include "cli/triage/report.hpp"

namespace gpudap::cli {

/// A rendering holds one report or many, in each form that can be asked for.
struct Rendering {
    Outcome outcome = Outcome::clean;
    json::Json json;
    std::string text;
    std::vector<JunitCase> cases;
};

/// This groups the ranks that ended alike. Each path is a report or a folder of them, and a bad one causes an Error.
Rendering merge_reports(const std::vector<std::string>& paths);

}  // namespace gpudap::cli
