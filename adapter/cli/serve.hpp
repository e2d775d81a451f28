#pragma once

#include <optional>

#include "base/descriptor.hpp"

namespace gpudap::cli {

/// Both serve one client, and return the exit code. `process` is what an `attach` that names nothing attaches to.
int serve_stdio(std::optional<int> process);
/// It ends at once if the first bytes are not those of a DAP header.
int serve_connection(const Descriptor& connection, std::optional<int> process);

}  // namespace gpudap::cli
