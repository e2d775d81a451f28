#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>

namespace gpudap::link {

/// Up to `limit` bytes of a regular file. Anything else, such as a pipe that would block, gives nothing.
std::optional<std::string> read_file(const std::string& path,
                                     std::size_t limit = std::numeric_limits<std::size_t>::max());

/// Why `read_file` gives nothing for this path, as in "it is a folder".
std::string why_unreadable(const std::string& path);

}  // namespace gpudap::link
