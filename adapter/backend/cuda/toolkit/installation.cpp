#include <filesystem>

#include "backend/cuda/toolkit/toolkit.hpp"

namespace gpudap::backend {

std::optional<std::string> find_cuda_tool(const std::string& tool, const SearchPlaces& places) {
    if (std::optional<std::string> path = find_on_path(tool, places)) return path;
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
        const std::filesystem::path toolkit = places.variable(name);
        if (!toolkit.empty() && is_executable(toolkit / "bin" / tool)) return toolkit / "bin" / tool;
    }
    for (const char* toolkit : {"usr/local/cuda", "opt/cuda", "usr/local/cuda-*", "opt/nvidia/hpc_sdk/*/*/compilers"}) {
        for (const std::string& path : find_installed(toolkit + ("/bin/" + tool), places)) {
            if (is_executable(path)) return path;
        }
    }
    return std::nullopt;
}

}  // namespace gpudap::backend
