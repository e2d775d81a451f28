#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpudap::cli {

/// Both serve this user's connections, each in a process of its own, until a signal ends them. They throw Error.
[[noreturn]] void serve_socket(const std::string& path, std::optional<int> process);
[[noreturn]] void serve_port(std::uint16_t port, std::optional<int> process);

}  // namespace gpudap::cli
