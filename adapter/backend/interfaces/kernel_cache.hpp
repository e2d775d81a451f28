#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "backend/discovery.hpp"

namespace gpudap::backend {

/// The folder where a library that compiles kernels at run time keeps their sources. The debugger knows such a source
/// by a temporary path, and the cache holds it under the same file name.
class KernelCache {
public:
    virtual ~KernelCache() = default;

    virtual bool is_compiled_at_run_time(std::string_view source) const = 0;
    virtual std::string folder(const SearchPlaces& places) const = 0;
    /// Makes the library keep its sources, unless the environment already says otherwise.
    virtual void keep_sources(std::map<std::string, std::optional<std::string>>& environment) const = 0;
    /// Says why a source is not in the cache, and how to get it there.
    virtual std::string_view why_missing() const = 0;
};

}  // namespace gpudap::backend
