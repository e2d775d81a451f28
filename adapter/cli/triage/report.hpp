// A triage report, as docs/ci.md describes it. Users store these, and their scripts read them.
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

/// Of several ranks', the last one here is the job's.
enum class Outcome : std::uint8_t { clean, inconclusive, hang, failed, error, fault };

const char* to_string(Outcome outcome);
int exit_code_of(Outcome outcome);

/// `subject` is the command line, dump or process. `summary` is one sentence.
json::Json new_report(const std::string& subject, Outcome outcome, const std::string& summary);

// These throw json::InvalidField.
Outcome outcome_of(const json::Field& report);
std::string to_text(const json::Field& report);
JunitCase to_junit(const json::Field& report, std::string name);

}  // namespace gpudap::cli
