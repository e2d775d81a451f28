#include "session/python/python_kernels.hpp"

#include "base/embedded_file.hpp"
#include "session/launch/cached_file.hpp"
#include "session/launch/local_target.hpp"

GPU_DAP_EMBED_FILE(embedded_sitecustomize)

namespace gpudap::session {

void prepare_python_kernels(LaunchConfig& config) {
    const std::string file = place_in_cache("python", "/sitecustomize.py", embedded_sitecustomize());
    if (file.empty()) {
        config.warnings.emplace_back(
            "Kernels in Python are not built for debugging, because ~/.cache cannot be written. Set "
            "XDG_CACHE_HOME to a folder that can, or 'debugPythonKernels' to false.");
        return;
    }
    const std::string own = search_places(config.target).variable("PYTHONPATH");
    config.target.environment["PYTHONPATH"] = file.substr(0, file.rfind('/')) + (own.empty() ? "" : ":" + own);
}

}  // namespace gpudap::session
