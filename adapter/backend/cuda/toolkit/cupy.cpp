#include "backend/cuda/toolkit/toolkit.hpp"

namespace gpudap::backend {
namespace {

class CupyCache final : public KernelCache {
public:
    // CuPy compiles in a temporary folder, and removes it at once.
    bool is_compiled_at_run_time(std::string_view source) const override {
        return source.starts_with('/') && source.ends_with(".cubin.cu");
    }

    std::string folder(const SearchPlaces& places) const override {
        const std::string chosen = places.variable("CUPY_CACHE_DIR");
        return chosen.empty() ? places.variable("HOME") + "/.cupy/kernel_cache" : chosen;
    }

    void keep_sources(std::map<std::string, std::optional<std::string>>& environment) const override {
        environment.try_emplace("CUPY_CACHE_SAVE_CUDA_SOURCE", "1");
    }

    std::string_view why_missing() const override {
        return "CuPy has not kept the source of this kernel, which it compiled in an earlier run. Empty its cache, "
               "~/.cupy/kernel_cache, and run again with CUPY_CACHE_SAVE_CUDA_SOURCE=1, which 'launch' sets.";
    }
};

}  // namespace

const KernelCache& cupy_cache() {
    static const CupyCache cache;
    return cache;
}

}  // namespace gpudap::backend
