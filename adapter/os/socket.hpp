// Sockets that stay on this machine. All that open one throw Error.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/descriptor.hpp"

namespace gpudap::os {

/// Only its owner may connect. A socket that nobody listens on is replaced, and no other file is.
Descriptor listen_on_path(const std::string& path);
/// On 127.0.0.1 alone. Port 0 takes any free one.
Descriptor listen_on_loopback(std::uint16_t port);
std::uint16_t port_of(const Descriptor& listener);

Descriptor connect_to_path(const std::string& path);
/// Not open if that failed.
Descriptor accept_connection(const Descriptor& listener);
/// Who owns the other end, if that can be told.
std::optional<uid_t> user_at_other_end(const Descriptor& connection);

}  // namespace gpudap::os
