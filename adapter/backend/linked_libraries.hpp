#pragma once

#include <string>
#include <vector>

namespace gpudap::backend {

/// How a program is started, as far as that decides which libraries it loads.
struct LoaderSettings {
    /// These hold LD_LIBRARY_PATH and LD_PRELOAD.
    std::string library_path;
    std::string preload;
    /// Relative paths count from this folder.
    std::string directory;
};

/// Finds the libraries that the program loads as it starts, directly or through one another, in the places that
/// ld.so(8) lists. Those that are missing are left out. Unlike `ldd`, this runs nothing, and so the server may call it.
std::vector<std::string> linked_libraries(const std::string& program, const LoaderSettings& settings);

}  // namespace gpudap::backend
