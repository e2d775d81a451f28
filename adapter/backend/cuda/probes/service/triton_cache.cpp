#include "backend/cuda/probes/service/triton_cache.hpp"

#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "backend/cuda/probes/code/cubin.hpp"
#include "base/files.hpp"

namespace gpudap::backend::probes {
namespace {

/// Triton cuts the name of a kernel's files to this length.
constexpr std::size_t longest_name_in_cache = 150;

// A program may choose the cache while it runs, as torch.compile does. But Triton builds its own small libraries there.
std::set<std::filesystem::path> caches_among(std::span<const std::string> mapped_code) {
    std::set<std::filesystem::path> caches;
    for (const std::filesystem::path path : mapped_code) {
        const std::string name = path.filename();
        if (name.starts_with("cuda_utils.") || name.starts_with("__triton_launcher."))
            caches.insert(path.parent_path().parent_path());
    }
    return caches;
}

}  // namespace

std::string ptx_in_tritons_cache(std::string_view image, std::span<const std::string> mapped_code) {
    const std::set<std::filesystem::path> caches = caches_among(mapped_code);
    if (caches.empty() || !image.starts_with(ELFMAG)) return {};
    const Cubin cubin{std::string(image)};
    const auto& symbols = cubin.symbols();
    const auto kernel = std::ranges::find_if(symbols, &Cubin::Symbol::is_kernel);
    if (kernel == symbols.end()) return {};
    const std::string name(kernel->name.substr(0, longest_name_in_cache));
    for (const std::filesystem::path& cache : caches) {
        std::error_code error;
        for (std::filesystem::directory_iterator entry(cache, error), end; entry != end; entry.increment(error)) {
            // An older entry may have the same code at other lines.
            if (read_file(entry->path() / (name + ".cubin"), image.size()) == image)
                return read_file(entry->path() / (name + ".ptx")).value_or("");
        }
    }
    return {};
}

}  // namespace gpudap::backend::probes
