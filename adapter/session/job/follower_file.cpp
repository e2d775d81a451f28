#include "session/job/follower_file.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <utility>

#include "base/embedded_file.hpp"
#include "base/files.hpp"
#include "session/launch/cached_file.hpp"

GPU_DAP_EMBED_FILE(embedded_follower)

namespace gpudap::session {
namespace {

/// The loader would tell each program of a failure on its stderr, so the same is tried here first.
bool can_be_loaded(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void* const code = ::mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.get(), 0);
    return code != MAP_FAILED && ::munmap(code, 1) == 0;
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
        const std::string library(embedded_follower());
        const std::string cached = place_in_cache(follower_name, ".so", library);
        return can_be_loaded(cached) ? cached : place_in_memory(library);
    }();
    return path;
}

}  // namespace gpudap::session
