#include "os/socket.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.hpp"

namespace gpudap::os {
namespace {

template <typename Address>
sockaddr* generic(Address& address) {
    return reinterpret_cast<sockaddr*>(&address);
}

Descriptor open_socket(int family) {
    return Descriptor(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

sockaddr_un address_of(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.empty() || path.size() >= sizeof address.sun_path) {
        throw Error(ErrorId::launch_failed,
                    fmt::format("A socket's path must have 1 to {} bytes: '{}'.", sizeof address.sun_path - 1, path));
    }
    path.copy(address.sun_path, path.size());
    return address;
}

template <typename Address>
void bind_and_listen(const Descriptor& listener, Address address, const std::string& place) {
    if (::bind(listener.get(), generic(address), sizeof address) == 0 && ::listen(listener.get(), SOMAXCONN) == 0)
        return;
    throw Error(ErrorId::launch_failed,
                fmt::format("Cannot listen on {}: {}. Choose another.", place, system_message()));
}

/// The kernel's tables spell an end as its address in memory order, and its port.
std::string table_spelling(const sockaddr_in& end) {
    return fmt::format("{:08X}:{:04X}", end.sin_addr.s_addr, ntohs(end.sin_port));
}

std::optional<uid_t> owner_in_table(const char* path, const std::string& near, const std::string& far) {
    constexpr std::string_view established = "01";
    std::ifstream table(path);
    for (std::string line; std::getline(table, line);) {
        std::string local;
        std::string remote;
        std::string state;
        std::string skipped;
        uid_t owner = 0;
        std::istringstream fields(line);
        fields >> skipped >> local >> remote >> state >> skipped >> skipped >> skipped >> owner;
        // A socket that has closed is listed as root's, whoever had it.
        if (fields && local == near && remote == far && state == established) return owner;
    }
    return std::nullopt;
}

std::optional<uid_t> owner_of_tcp_peer(const Descriptor& connection) {
    sockaddr_in ours{};
    sockaddr_in theirs{};
    socklen_t size = sizeof ours;
    if (::getsockname(connection.get(), generic(ours), &size) != 0) return std::nullopt;
    if (::getpeername(connection.get(), generic(theirs), &size) != 0) return std::nullopt;
    if (const auto owner = owner_in_table("/proc/net/tcp", table_spelling(theirs), table_spelling(ours))) return owner;
    // Java connects to an IPv4 address from an IPv6 socket.
    const std::string mapped = fmt::format("{:016X}{:08X}", 0, htonl(0xffff));
    return owner_in_table("/proc/net/tcp6", mapped + table_spelling(theirs), mapped + table_spelling(ours));
}

}  // namespace

Descriptor listen_on_path(const std::string& path) {
    sockaddr_un address = address_of(path);
    std::error_code ignored;
    if (std::filesystem::is_socket(std::filesystem::symlink_status(path, ignored)) &&
        ::connect(open_socket(AF_UNIX).get(), generic(address), sizeof address) != 0 && errno == ECONNREFUSED) {
        ::unlink(path.c_str());
    }
    Descriptor listener = open_socket(AF_UNIX);
    // The file takes its mode from the socket.
    ::fchmod(listener.get(), S_IRUSR | S_IWUSR);
    bind_and_listen(listener, address, path);
    return listener;
}

Descriptor listen_without_file(std::string& name) {
    Descriptor listener = open_socket(AF_UNIX);
    sockaddr_un address{.sun_family = AF_UNIX};
    bind_and_listen(listener, address.sun_family, "a socket");
    socklen_t size = sizeof address;
    ::getsockname(listener.get(), generic(address), &size);
    name.assign(address.sun_path, size - sizeof address.sun_family);
    return listener;
}

Descriptor listen_on_loopback(std::uint16_t port) {
    Descriptor listener = open_socket(AF_INET);
    const int on = 1;
    ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    bind_and_listen(listener, address, fmt::format("port {}", port));
    return listener;
}

std::uint16_t port_of(const Descriptor& listener) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    ::getsockname(listener.get(), generic(address), &size);
    return ntohs(address.sin_port);
}

Descriptor connect_to_path(const std::string& path) {
    sockaddr_un address = address_of(path);
    Descriptor connection = open_socket(AF_UNIX);
    if (::connect(connection.get(), generic(address), sizeof address) == 0) return connection;
    throw Error(ErrorId::launch_failed, fmt::format("Cannot connect to {}: {}.", path, system_message()));
}

Descriptor connect_without_file(const std::string& name) {
    sockaddr_un address = address_of(name);
    Descriptor connection = open_socket(AF_UNIX);
    const auto size = static_cast<socklen_t>(sizeof address.sun_family + name.size());
    if (::connect(connection.get(), generic(address), size) != 0) connection.close();
    return connection;
}

pid_t process_at_other_end(const Descriptor& connection) {
    ucred peer{};
    socklen_t size = sizeof peer;
    ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
}

Descriptor accept_connection(const Descriptor& listener) {
    return Descriptor(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

std::optional<uid_t> user_at_other_end(const Descriptor& connection) {
    int family = 0;
    socklen_t size = sizeof family;
    ::getsockopt(connection.get(), SOL_SOCKET, SO_DOMAIN, &family, &size);
    if (family == AF_INET) return owner_of_tcp_peer(connection);
    ucred peer{};
    size = sizeof peer;
    if (::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
    return peer.uid;
}

}  // namespace gpudap::os
