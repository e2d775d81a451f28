#include "session/job/follower_file.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <filesystem>
#include <functional>

#include "base/files.hpp"
#include "base/output_file.hpp"
#include "session/launch/local_target.hpp"

__asm__(
    ".pushsection .rodata\n"
    ".global gpu_dap_follower_start, gpu_dap_follower_end\n"
    ".hidden gpu_dap_follower_start, gpu_dap_follower_end\n"
    "gpu_dap_follower_start: .incbin \"" GPU_DAP_EMBEDDED_FILE
    "\"\n"
    "gpu_dap_follower_end:\n"
    ".popsection");
// NOLINTBEGIN(modernize-avoid-c-arrays): only the assembler knows the size.
extern "C" const char gpu_dap_follower_start[];
extern "C" const char gpu_dap_follower_end[];
// NOLINTEND(modernize-avoid-c-arrays)

namespace gpudap::session {
namespace {

/// The loader would tell each program of a failure on its stderr, so the same is tried here first.
bool can_be_loaded(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void* const code = ::mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.get(), 0);
    return code != MAP_FAILED && ::munmap(code, 1) == 0;
}

std::string place_in_cache(const std::string& library) {
    const auto variable = search_places({}).variable;
    std::string cache = variable("XDG_CACHE_HOME");
    if (!cache.starts_with('/') && variable("HOME").starts_with('/')) cache = variable("HOME") + "/.cache";
    // The loader gives these characters a meaning of their own.
    if (!cache.starts_with('/') || cache.find_first_of(":$") != std::string::npos) return {};
    const std::string folder = cache + "/gpu-dap";
    const std::string path = fmt::format("{}/{}-{:x}.so", folder, follower_name, std::hash<std::string>()(library));
    try {
        std::error_code ignored;
        std::filesystem::create_directories(folder, ignored);
        if (read_file(path) != library) write_file(path, {[](const std::string& /*old*/) { return true; }}, library);
    } catch (const Error&) {
        return {};
    }
    return can_be_loaded(path) ? path : "";
}

std::string place_in_memory(const std::string& library) {
    Descriptor file(::memfd_create(follower_name, MFD_CLOEXEC));
    const std::string path = fmt::format("/proc/{}/fd/{}", ::getpid(), file.get());
    if (!std::cmp_equal(::write(file.get(), library.data(), library.size()), library.size()) || !can_be_loaded(path)) {
        throw Error(ErrorId::launch_failed,
                    "The library that follows child processes cannot be loaded from ~/.cache, nor from memory. Set "
                    "XDG_CACHE_HOME to a folder from which programs may run, or 'followChildren' to false.");
    }
    file.release();
    return path;
}

}  // namespace

const std::string& follower_path() {
    static const std::string path = [] {
        const std::string library(gpu_dap_follower_start, gpu_dap_follower_end);
        const std::string cached = place_in_cache(library);
        return cached.empty() ? place_in_memory(library) : cached;
    }();
    return path;
}

}  // namespace gpudap::session
