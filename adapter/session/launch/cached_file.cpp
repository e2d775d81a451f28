#include "session/launch/cached_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <functional>

#include "base/files.hpp"
#include "base/output_file.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {

std::string place_in_cache(std::string_view stem, std::string_view ending, std::string_view content) {
    const auto variable = search_places({}).variable;
    std::string cache = variable("XDG_CACHE_HOME");
    if (!cache.starts_with('/') && variable("HOME").starts_with('/')) cache = variable("HOME") + "/.cache";
    // In a list of paths, these characters have a meaning of their own.
    if (!cache.starts_with('/') || cache.find_first_of(":$") != std::string::npos) return {};
    std::string path = fmt::format("{}/gpu-dap/{}-{:x}{}", cache, stem, std::hash<std::string_view>()(content), ending);
    try {
        std::error_code ignored;
        std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
        if (read_file(path) != content)
            write_file(path, {[](const std::string& /*old*/) { return true; }}, std::string(content));
    } catch (const Error&) {
        return {};
    }
    return path;
}

}  // namespace gpudap::session
