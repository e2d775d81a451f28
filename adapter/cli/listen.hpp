#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpudap::cli {

/// These functions serve this user's connections, each in its own process, until a signal ends them. A failure throws
/// Error.
[[noreturn]] void serve_socket(const std::string& path, std::optional<int> process);
[[noreturn]] void serve_port(std::uint16_t port, std::optional<int> process);

}  // namespace gpudap::cli
