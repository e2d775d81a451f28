#pragma once

#include <string>
#include <string_view>

namespace gpudap::session {

/// This writes a file for programs to load, in the user's cache and so for as long as any of them may run. It gives the
/// path, or nothing if the cache cannot be written. The path is `stem`, a hash of the content, and then `ending`.
std::string place_in_cache(std::string_view stem, std::string_view ending, std::string_view content);

}  // namespace gpudap::session
