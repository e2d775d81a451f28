#include "on-gpu/gpu_run.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "recording/recording.hpp"

namespace gpudap::test {

bool is_rocm() {
    return environment_variable("GPU_DAP_VENDOR") == "rocm";
}

GpuRun::GpuRun(std::string scenario, std::string sample, const Json& client, const Environment& environment)
    : Debug(client, environment),
      scenario_(std::move(scenario)),
      sample_(std::move(sample)),
      folder_(environment_variable("GPU_DAP_LIVE_SAMPLES")),
      live_(!folder_.empty()) {
    if (!live_ && is_rocm()) {
        // The stand-in needs only the program's name.
        folder_ = stand_ins_.emplace().path();
        std::filesystem::copy_file("/bin/true", folder_ + "/" + sample_);
        std::filesystem::copy_file(fixture("samples/" + sample_ + ".cu"), folder_ + "/" + sample_ + ".cu");
        live_ = true;
    }
    if (!live_) folder_ = recorded_folder(fixture("recordings/" + scenario_ + ".rec"));
}

void GpuRun::launch(const std::vector<std::string>& arguments) {
    begin("launch", {{"args", arguments}});
}

void GpuRun::begin(const std::string& command, Json config) {
    config.emplace("program", folder_ + "/" + sample_);
    config["cwd"] = folder_;
    if (stand_ins_) config["debuggerPath"] = fixture("../tests/rocm/stand-in/rocgdb");
    config["record"] = folder_ + "/" + scenario_ + ".rec";
    request(command, live_ ? config : Json{{"replay", fixture("recordings/" + scenario_ + ".rec")}});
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
    return live_ ? folder_ + "/" + scenario_ + ".rec" : fixture("recordings/" + scenario_ + ".rec");
}

std::string GpuRun::recorded_messages() const {
    std::string text;
    const recording::Recording whole = recording::load_recording(recording());
    for (const recording::Entry& entry : whole.entries) {
        if (entry.kind != recording::Entry::Kind::answer) continue;
        const Json message = Json::parse(entry.text);
        if (message.value("event", "") == "output" && message["body"]["category"] != "stdout")
            text += message["body"]["output"].get<std::string>();
    }
    return text;
}

int GpuRun::recorded_halts() const {
    const recording::Recording whole = recording::load_recording(recording());
    return static_cast<int>(std::ranges::count_if(whole.entries, [](const recording::Entry& entry) {
        return entry.kind == recording::Entry::Kind::mi && entry.text.starts_with("*stopped,CudaFocus");
    }));
}

}  // namespace gpudap::test
