// Users store triage reports and their scripts read them, so the form must stay as docs/ci.md describes it.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/junit.hpp"
#include "json/field.hpp"

namespace gpudap::cli {

inline constexpr const char* report_format = "gpu-dap-triage";
inline constexpr int report_version = 1;

/// A job's outcome is whichever of its ranks' outcomes comes last here.
enum class Outcome : std::uint8_t { clean, inconclusive, hang, failed, error, fault };

const char* to_string(Outcome outcome);
int exit_code_of(Outcome outcome);

/// `subject` is the command line, dump or process. `summary` is one sentence.
json::Json new_report(const std::string& subject, Outcome outcome, const std::string& summary);

// These throw json::InvalidField.
Outcome outcome_of(const json::Field& report);
std::string to_text(const json::Field& report);
std::string groups_to_text(const json::Field& job);
JunitCase to_junit(const json::Field& report, std::string name);

}  // namespace gpudap::cli
