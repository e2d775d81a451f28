#include "backend/discovery.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <vector>

#include "base/error.hpp"

namespace gpudap::backend {
namespace {

namespace fs = std::filesystem;

bool is_executable(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

/// Newest version first, so that cuda-12.10 comes before cuda-12.9.
std::vector<std::string> matches(const fs::path& pattern) {
    glob_t found{};
    std::vector<std::string> paths;
    if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    std::ranges::sort(paths, [](const std::string& left, const std::string& right) {
        return ::strverscmp(left.c_str(), right.c_str()) > 0;
    });
    return paths;
}

std::optional<std::string> find_cuda_gdb(const SearchPlaces& places) {
    return find_cuda_tool("cuda-gdb", places);
}

FoundDebugger require_cuda_gdb(const std::string& reason, const std::string& alternative, const SearchPlaces& places) {
    if (const std::optional<std::string> path = find_cuda_gdb(places)) return {*path, reason};
    throw Error(ErrorId::launch_failed,
                "cuda-gdb is needed because " + reason +
                    ", but it is not on PATH, under CUDA_HOME, or in /usr/local/cuda* or /opt/cuda. Install it with "
                    "the CUDA Toolkit, or set 'debuggerPath'." +
                    alternative);
}

FoundDebugger require_gdb(const std::string& reason, const SearchPlaces& places) {
    if (const std::optional<std::string> path = find_on_path("gdb", places)) return {*path, reason};
    throw Error(ErrorId::launch_failed,
                "gdb is needed because " + reason + ", but it is not on PATH. Install gdb, or set 'debuggerPath'.");
}

FoundDebugger require_rocgdb(const std::string& reason, const SearchPlaces& places) {
    if (const std::optional<std::string> path = find_rocgdb(places)) return {*path, reason};
    throw Error(ErrorId::launch_failed, "rocgdb is needed because " + reason +
                                            ", but it is not on PATH, under ROCM_PATH, or in /opt/rocm*. Install "
                                            "ROCm's rocm-gdb package, or set 'debuggerPath'.");
}

FoundDebugger choose(FileKind target, const SearchPlaces& places) {
    if (target == FileKind::cuda_core) return require_cuda_gdb("the core dump is CUDA's", "", places);
    if (target == FileKind::cuda_program) {
        return require_cuda_gdb("the program has CUDA code", R"( To debug the host code alone, set "debugger": "gdb".)",
                                places);
    }
    if (target == FileKind::hip_program) {
        if (const std::optional<std::string> path = find_rocgdb(places)) return {*path, "the program has HIP code"};
        return require_gdb(
            "there is no rocgdb on PATH, under ROCM_PATH or in /opt/rocm*, so only this HIP program's host code can be "
            "debugged",
            places);
    }
    if (target == FileKind::python) {
        if (const std::optional<std::string> path = find_cuda_gdb(places)) return {*path, "Python may load CUDA code"};
        if (const std::optional<std::string> path = find_rocgdb(places)) return {*path, "Python may load HIP code"};
        return require_gdb("there is no cuda-gdb, without which kernels cannot be debugged", places);
    }
    if (!find_on_path("gdb", places)) {
        if (const std::optional<std::string> path = find_cuda_gdb(places)) return {*path, "there is no gdb on PATH"};
    }
    return require_gdb(R"(the program shows no GPU code (if it loads some, set "debugger": "cuda-gdb"))", places);
}

}  // namespace

std::optional<std::string> find_on_path(const std::string& name, const SearchPlaces& places) {
    std::istringstream folders(places.variable("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (!folder.empty() && is_executable(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
    }
    return std::nullopt;
}

std::optional<std::string> find_cuda_tool(const std::string& tool, const SearchPlaces& places) {
    if (std::optional<std::string> path = find_on_path(tool, places)) return path;
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
        const fs::path toolkit = places.variable(name);
        if (!toolkit.empty() && is_executable(toolkit / "bin" / tool)) return toolkit / "bin" / tool;
    }
    for (const char* toolkit : {"usr/local/cuda", "opt/cuda", "usr/local/cuda-*", "opt/nvidia/hpc_sdk/*/*/compilers"}) {
        for (const std::string& path : matches(fs::path(places.root) / toolkit / "bin" / tool)) {
            if (is_executable(path)) return path;
        }
    }
    return std::nullopt;
}

std::optional<std::string> find_rocgdb(const SearchPlaces& places) {
    std::string folders = places.variable("PATH");
    for (const char* name : {"ROCM_PATH", "HIP_PATH"}) {
        if (const std::string rocm = places.variable(name); !rocm.empty())
            folders.append(":").append(rocm).append("/bin");
    }
    for (const char* rocm : {"opt/rocm", "opt/rocm-*"}) {
        for (const std::string& folder : matches(fs::path(places.root) / rocm / "bin"))
            folders.append(":").append(folder);
    }
    const SearchPlaces everywhere{[&folders](const std::string& /*name*/) { return folders; }};
    // Some tutorials use the second name.
    const std::optional<std::string> path = find_on_path("rocgdb", everywhere);
    return path ? path : find_on_path("hip-gdb", everywhere);
}

std::string require_sanitizer(const std::string& debugger_path, const SearchPlaces& places) {
    const fs::path beside = fs::path(debugger_path).parent_path() / "compute-sanitizer";
    if (!debugger_path.empty() && is_executable(beside)) return beside;
    if (const std::optional<std::string> path = find_cuda_tool("compute-sanitizer", places)) return *path;
    throw Error(
        ErrorId::launch_failed,
        "compute-sanitizer is not on PATH, under CUDA_HOME, or in /usr/local/cuda* or /opt/cuda. Install it with "
        "the CUDA Toolkit.");
}

std::vector<std::string> debugger_names(DebuggerChoice choice) {
    if (choice == DebuggerChoice::rocgdb) return {"rocgdb", "hip-gdb"};
    if (choice == DebuggerChoice::automatic) return {"cuda-gdb", "rocgdb", "gdb"};
    return {choice == DebuggerChoice::gdb ? "gdb" : "cuda-gdb"};
}

FoundDebugger find_debugger(DebuggerChoice choice, FileKind target, const SearchPlaces& places) {
    const std::string asked = "'debugger' asks for it";
    switch (choice) {
        case DebuggerChoice::cuda_gdb: return require_cuda_gdb(asked, "", places);
        case DebuggerChoice::gdb: return require_gdb(asked, places);
        case DebuggerChoice::rocgdb: return require_rocgdb(asked, places);
        case DebuggerChoice::automatic: break;
    }
    return choose(target, places);
}

}  // namespace gpudap::backend
