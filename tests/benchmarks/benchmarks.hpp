// Each prints its figures, and throws if a result is wrong. `samples` is the folder that the samples are built in.
#pragma once

#include <string>

#include "support/fixtures.hpp"

namespace gpudap::test {

void bench_steps(const std::string& samples);
void bench_endings(const std::string& samples);
void bench_views(const std::string& samples);
void bench_probes(const std::string& samples);
void bench_monitors(const std::string& samples);
void bench_triton(const std::string& samples);
void bench_search(const std::string& samples);

// These need no GPU.
void bench_host(const std::string& samples);
void bench_flood(const std::string& samples);
void bench_parser(const std::string& samples);
void bench_replay(const std::string& samples);

/// A file of cdt-gdb-adapter, which `./dev bench` installs. Empty where it could not.
inline std::string cdt_file(const std::string& name) {
    const std::string folder = environment_variable("GPU_DAP_CDT");
    return folder.empty() ? "" : folder + "/dist/" + name;
}

}  // namespace gpudap::test
