#include "backend/rocm/toolkit/toolkit.hpp"

namespace gpudap::backend {

std::optional<std::string> find_rocgdb(const SearchPlaces& places) {
    std::string folders = places.variable("PATH");
    for (const char* name : {"ROCM_PATH", "HIP_PATH"}) {
        if (const std::string rocm = places.variable(name); !rocm.empty())
            folders.append(":").append(rocm).append("/bin");
    }
    for (const char* rocm : {"opt/rocm/bin", "opt/rocm-*/bin"}) {
        for (const std::string& folder : find_installed(rocm, places)) folders.append(":").append(folder);
    }
    const SearchPlaces everywhere{[&folders](const std::string& /*name*/) { return folders; }};
    // Some tutorials use the second name.
    const std::optional<std::string> path = find_on_path("rocgdb", everywhere);
    return path ? path : find_on_path("hip-gdb", everywhere);
}

}  // namespace gpudap::backend
