#pragma once

#include <optional>

#include "base/descriptor.hpp"

namespace gpudap::cli {

/// These functions serve one client, and return the exit code. An `attach` that names nothing attaches to `process`.
int serve_stdio(std::optional<int> process);
/// The session ends at once if the first bytes are not those of a DAP header.
int serve_connection(const Descriptor& connection, std::optional<int> process);

}  // namespace gpudap::cli
