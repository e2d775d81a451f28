// Triton loads only a kernel's cubin, but keeps the PTX beside it in its cache.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// `mapped_code` lists the program's libraries. The result is empty unless a cache of theirs has that very cubin.
std::string ptx_in_tritons_cache(std::string_view image, std::span<const std::string> mapped_code);

}  // namespace gpudap::backend::probes
