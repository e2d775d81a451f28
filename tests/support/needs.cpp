#include "support/needs.hpp"

#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "backend/discovery.hpp"
#include "base/error.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

/// Catch2 2 cannot skip. CTest knows a skipped test by these words.
[[noreturn]] void skip(const std::string& reason) {
    const bool allowed = environment_variable("GPU_DAP_NO_SKIPS").empty();
    throw std::runtime_error((allowed ? "SKIPPED because " : "This test may not be skipped, but ") + reason);
}

}  // namespace

std::string need_cuda_gdb() {
    const backend::SearchPlaces places{[](const std::string& name) { return environment_variable(name.c_str()); }};
    try {
        return backend::find_debugger("cuda-gdb", {}, places).path;
    } catch (const Error&) {
        skip("cuda-gdb is not installed. './dev test' installs it where there is micromamba or conda.");
    }
}

std::string need_program(const std::string& name) {
    const backend::SearchPlaces places{[](const std::string&) { return environment_variable("PATH") + ":/usr/sbin"; }};
    if (const std::optional<std::string> path = backend::find_on_path(name, places)) return *path;
    skip(name + " is not installed.");
}

std::string need_cuda_13(const std::string& name) {
    static const std::string version = run({need_program("nvcc"), "--version"}).output;
    if (version.find("release 11.") != std::string::npos || version.find("release 12.") != std::string::npos)
        skip("the nvcc on PATH is older than version 13.");
    return need_program(name);
}

std::string need_nvcc_12() {
    const std::string path = environment_variable("GPU_DAP_NVCC_12");
    if (path.empty()) skip("GPU_DAP_NVCC_12 is not set. './dev test' sets it where there is micromamba or conda.");
    return path;
}

std::string need_numpy() {
    for (const char* python : {"python3", "/usr/bin/python3"}) {
        if (run({python, "-c", "import numpy"}).exit_code == 0) return python;
    }
    skip("NumPy is not installed.");
}

void need_root(const std::string& for_what) {
    if (::geteuid() != 0) skip("only root can " + for_what + ".");
}

std::string need_outside_data(const std::string& path) {
    const std::string folder = environment_variable("GPU_DAP_OUTSIDE_DATA");
    if (folder.empty() || !std::filesystem::exists(folder + "/" + path))
        skip("GPU_DAP_OUTSIDE_DATA names no folder with " + path);
    return folder + "/" + path;
}

}  // namespace gpudap::test
