#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/fixtures.hpp"

namespace gpudap::test {

inline Outcome run_triage(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {built("gpu-dap"), "triage"});
    return run(arguments);
}

/// The JSON report, with triage's own exit code as "status".
inline nlohmann::json triage_report(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "--json");
    const Outcome outcome = run_triage(std::move(arguments));
    if (outcome.output.empty()) throw std::runtime_error("There is no report: " + outcome.errors);
    nlohmann::json report = nlohmann::json::parse(outcome.output);
    report["status"] = outcome.exit_code;
    return report;
}

/// The start of a command that runs so many ranks, even as root and on two cores.
inline std::vector<std::string> mpirun(int ranks) {
    return {"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
            "-np",    std::to_string(ranks)};
}

}  // namespace gpudap::test
