// These sockets stay on this machine. A function that cannot listen or connect throws Error.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/descriptor.hpp"

namespace gpudap::os {

/// Only the socket's owner may connect. A socket that nobody listens on is replaced, and no other file is.
Descriptor listen_on_path(const std::string& path);
/// The system picks a name that is no file's, and puts it in `name`. Any user may connect.
Descriptor listen_without_file(std::string& name);
/// Listens on 127.0.0.1 alone. Port 0 takes any free one.
Descriptor listen_on_loopback(std::uint16_t port);
std::uint16_t port_of(const Descriptor& listener);

Descriptor connect_to_path(const std::string& path);
/// The name is one that `listen_without_file` gave. The result is not open if nobody listens there.
Descriptor connect_without_file(const std::string& name);
/// The result is not open if no connection could be accepted.
Descriptor accept_connection(const Descriptor& listener);
/// Gives the owner of the other end, if that can be told.
std::optional<uid_t> user_at_other_end(const Descriptor& connection);
/// Gives the process that made a connection to a Unix socket, or 0.
pid_t process_at_other_end(const Descriptor& connection);

}  // namespace gpudap::os
