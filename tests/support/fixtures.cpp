#include "support/fixtures.hpp"

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "base/files.hpp"
#include "os/child_process.hpp"
#include "recording/recording.hpp"

namespace gpudap::test {

namespace fs = std::filesystem;

std::string environment_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string built(const std::string& name) {
    const std::string adapters = environment_variable("GPU_DAP_ADAPTERS");
    if (!adapters.empty() && (name == "gpu-dap" || name == "gpu-dap-tape")) return fs::path(adapters) / name;
    return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string fixture(const std::string& path) {
    const fs::path installed = fs::path(built("../share/gpu-dap/fixtures")).lexically_normal() / path;
    if (fs::exists(installed)) return installed;
    const std::string root = environment_variable("GPU_DAP_SOURCE_DIR");
    return fs::path(root.empty() ? GPU_DAP_SOURCE_DIR : root) / "fixtures" / path;
}

std::string read_text(const std::string& path) {
    if (std::optional<std::string> text = read_file(path)) return std::move(*text);
    throw std::runtime_error("Cannot read " + path + ": " + why_unreadable(path));
}

void write_text(const std::string& path, const std::string& text) {
    fs::create_directories(fs::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << text)) throw std::runtime_error("Cannot write " + path);
}

int mark(const std::string& path, const std::string& name) {
    const std::string text = read_text(path);
    const std::size_t found = text.find(" MARK " + name + "\n");
    if (found == std::string::npos) throw std::runtime_error(path + " has no MARK " + name);
    return 1 + static_cast<int>(std::ranges::count(text.substr(0, found), '\n'));
}

std::string recorded_folder(const std::string& recording) {
    for (const recording::Entry& entry : recording::load_recording(recording).entries) {
        if (entry.kind != recording::Entry::Kind::request) continue;
        const nlohmann::json request = nlohmann::json::parse(entry.text);
        if (request["command"] != "launch" && request["command"] != "attach") continue;
        // A script's program is its interpreter.
        const fs::path program = request["arguments"]["program"].get<std::string>();
        if (program.filename().string().starts_with("python")) return request["arguments"]["cwd"];
        return program.parent_path();
    }
    throw std::runtime_error(recording + " has no launch");
}

std::string TemporaryFolder::script(const std::string& name, const std::string& body) const {
    std::string path = *this / name;
    write_text(path, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
    return path;
}

Outcome run(const std::vector<std::string>& arguments) {
    const TemporaryFolder folder;
    std::vector<std::string> line{"/bin/sh", "-c", R"(exec "$@" </dev/null >"$0/output" 2>"$0/errors")", folder.path()};
    line.insert(line.end(), arguments.begin(), arguments.end());
    os::ChildProcess process(line, {});
    siginfo_t ignored{};
    ::waitid(P_PID, static_cast<id_t>(process.pid()), &ignored, WEXITED | WNOWAIT);
    const int status = process.end();
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(folder / "output"), read_text(folder / "errors")};
}

std::vector<std::string> pythons() {
    std::vector<std::string> all{"python3"};
    std::istringstream list(environment_variable("GPU_DAP_PYTHONS"));
    for (std::string each; std::getline(list, each, ':');) all.push_back(each);
    return all;
}

std::string unpack_core(const std::string& name, const TemporaryFolder& folder) {
    return unpack_fixture("cores/" + name + ".cudacore", folder);
}

std::string unpack_fixture(const std::string& packed, const TemporaryFolder& folder) {
    std::string path = folder / fs::path(packed).filename().string();
    fs::copy_file(fixture(packed + ".xz"), path + ".xz");
    fs::permissions(path + ".xz", fs::perms::owner_all);
    const Outcome unpacked = run({"xz", "--decompress", path + ".xz"});
    if (unpacked.exit_code != 0) throw std::runtime_error("xz failed: " + unpacked.errors);
    return path;
}

double peak_megabytes(pid_t process) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024 / 1e6;
}

std::string survivors_of(const std::vector<pid_t>& processes) {
    for (int attempt = 0;; ++attempt) {
        std::string survivors;
        for (const pid_t process : processes) {
            const os::ProcessStatus status = os::status_of(process);
            if (status.alive) survivors += status.name + "; ";
        }
        if (survivors.empty() || attempt == 1000) return survivors;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

}  // namespace gpudap::test
