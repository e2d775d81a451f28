#include "cli/listen.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "cli/serve.hpp"
#include "os/socket.hpp"

namespace gpudap::cli {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};

/// The signal handler needs this to be global.
const char* socket_to_remove = nullptr;

extern "C" void end_listening(int /*signal*/) {
    if (socket_to_remove != nullptr) ::unlink(socket_to_remove);
    ::_exit(EXIT_SUCCESS);
}

[[noreturn]] void become_session(const Descriptor& connection, std::optional<int> process) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) std::signal(number, SIG_DFL);
    // Without this, each small reply waits some 40 ms for the one before it to be acknowledged.
    const int on = 1;
    ::setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    std::exit(serve_connection(connection, process));
}

[[noreturn]] void accept_for_ever(Descriptor listener, const std::string& place, std::optional<int> process) {
    for (const int number : ending_signals) std::signal(number, end_listening);
    // Sessions that end are then reaped unasked.
    std::signal(SIGCHLD, SIG_IGN);
    fmt::print("Listening on {}\n", place);
    std::fflush(stdout);
    while (true) {
        const Descriptor connection = os::accept_connection(listener);
        if (!connection.is_open()) {
            if (errno == EINTR || errno == ECONNABORTED) continue;
            throw Error(ErrorId::launch_failed, "Cannot accept connections: " + system_message() + ".");
        }
        // A debugger runs any command that it is given.
        if (os::user_at_other_end(connection) != ::geteuid()) {
            fmt::print(stderr, "gpu-dap: refused a connection that is not known to be this user's.\n");
        } else if (::fork() == 0) {
            listener.close();
            become_session(connection, process);
        }
    }
}

}  // namespace

void serve_socket(const std::string& path, std::optional<int> process) {
    Descriptor listener = os::listen_on_path(path);
    socket_to_remove = path.c_str();
    accept_for_ever(std::move(listener), path, process);
}

void serve_port(std::uint16_t port, std::optional<int> process) {
    Descriptor listener = os::listen_on_loopback(port);
    const std::string place = fmt::format("127.0.0.1:{}", os::port_of(listener));
    accept_for_ever(std::move(listener), place, process);
}

}  // namespace gpudap::cli
