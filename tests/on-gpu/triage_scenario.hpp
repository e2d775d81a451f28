#pragma once

#include <string>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

inline std::string live_sample(const std::string& name) {
    return environment_variable("GPU_DAP_LIVE_SAMPLES") + "/" + name;
}

/// Triages a sample on the GPU, and anywhere else the tape of that. The report gains the exit code, as "status".
inline Json triage_scenario(const std::string& scenario, const std::string& sample, Json keys, int timeout = 0) {
    const std::string tape = tape_of("triage-" + scenario);
    keys.update({{"program", live_sample(sample)}, {"cwd", live_sample("")}});
    Json plan = {{"subject", sample + " " + keys.value("args", "")}, {"keys", keys}};
    if (timeout > 0) plan["timeout"] = timeout;
    const Outcome outcome = is_on_gpu() ? run({built("gpu-dap-tape"), "record-triage", tape, plan.dump()})
                                        : run({built("gpu-dap-tape"), "play-triage", tape});
    INFO(outcome.errors);
    REQUIRE_FALSE(outcome.output.empty());
    Json report = Json::parse(outcome.output);
    report["status"] = outcome.exit_code;
    return report;
}

}  // namespace gpudap::test
