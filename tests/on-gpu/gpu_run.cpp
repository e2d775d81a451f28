#include "on-gpu/gpu_run.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "recording/recording.hpp"

namespace gpudap::test {
namespace {

std::vector<std::string> adapter_for(const std::string& scenario) {
    if (is_rocm()) return {built("gpu-dap")};
    return {built("gpu-dap-tape"), is_on_gpu() ? "record" : "play", tape_of(scenario)};
}

}  // namespace

bool is_rocm() {
    return environment_variable("GPU_DAP_VENDOR") == "rocm";
}

bool is_on_gpu() {
    return !environment_variable("GPU_DAP_LIVE_SAMPLES").empty();
}

std::string tape_of(const std::string& scenario) {
    const std::string folder = environment_variable("GPU_DAP_TAPES");
    return (folder.empty() ? fixture("tapes") : folder) + "/" + scenario + (is_on_gpu() ? ".run" : ".tape");
}

std::multiset<std::string> log_lines(const std::string& messages) {
    std::multiset<std::string> lines;
    std::istringstream text(messages);
    for (std::string line; std::getline(text, line);) {
        if (line.starts_with("[block ")) lines.insert(line);
    }
    return lines;
}

GpuRun::GpuRun(std::string scenario, std::string sample, const Json& client, const Environment& environment)
    : Debug(adapter_for(scenario), client, environment),
      scenario_(std::move(scenario)),
      sample_(std::move(sample)),
      folder_(environment_variable("GPU_DAP_LIVE_SAMPLES")) {
    if (is_rocm() && !is_on_gpu()) {
        // The stand-in needs only the program's name.
        folder_ = stand_ins_.emplace().path();
        std::filesystem::copy_file("/bin/true", folder_ + "/" + sample_);
        std::filesystem::copy_file(fixture("samples/" + sample_ + ".cu"), folder_ + "/" + sample_ + ".cu");
    }
    if (!is_live()) folder_ = recorded_folder(recording());
}

void GpuRun::launch(const std::vector<std::string>& arguments) {
    begin("launch", {{"args", arguments}});
}

void GpuRun::begin(const std::string& command, Json config) {
    config.emplace("program", folder_ + "/" + sample_);
    config["cwd"] = folder_;
    if (stand_ins_) config["debuggerPath"] = fixture("../tests/rocm/stand-in/rocgdb");
    if (is_rocm()) config["record"] = recording();
    request(command, config);
}

int GpuRun::line(const std::string& name) const {
    return mark(fixture("samples/" + sample_ + ".cu"), name);
}

Json GpuRun::break_at(const std::vector<Json>& breakpoints) {
    return Debug::break_at(folder_ + "/" + sample_ + ".cu", breakpoints);
}

Json GpuRun::when(const std::string& name, const std::string& condition) const {
    return {{"line", line(name)}, {"condition", condition}};
}

Frame GpuRun::main_frame() {
    for (const Frame& each : stack(1)) {
        if (each.name == "main") return each;
    }
    throw std::runtime_error("The main thread's stack has no 'main'");
}

std::string GpuRun::recording() const {
    return is_rocm() ? folder_ + "/" + scenario_ + ".rec" : tape_of(scenario_);
}

void GpuRun::end_as_with_no_debugger(const std::vector<std::string>& command) {
    while (await_either("stopped", "exited") == "stopped") {
        FAIL_CHECK(wait_for_stop().dump());
        request("continue", {{"threadId", 1}});
    }
    CHECK(wait_for_exit() == 0);
    finish();
    CHECK_THAT(output(), has("cudaSuccess"));
    CHECK_THAT(notices(), !has("watched"));
    if (is_live()) CHECK(output() == run(command).output);
}

void GpuRun::finish_with_scripts_own_output() {
    finish();
    if (is_on_gpu()) CHECK(output() == run({"python3", folder_ + "/" + sample_}).output);
}

int GpuRun::halts() const {
    const recording::Recording whole = recording::load_recording(recording());
    return static_cast<int>(std::ranges::count_if(whole.entries, [](const recording::Entry& entry) {
        return entry.kind == recording::Entry::Kind::mi && entry.text.starts_with("*stopped,CudaFocus");
    }));
}

}  // namespace gpudap::test
