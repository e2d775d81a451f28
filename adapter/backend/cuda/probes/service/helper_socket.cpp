#include "backend/cuda/probes/service/helper_socket.hpp"

#include <sys/socket.h>

namespace gpudap::backend::probes {

std::string receive(int connection, std::size_t size) {
    std::string bytes(size, '\0');
    for (std::size_t done = 0; done < size;) {
        const ssize_t got = ::recv(connection, &bytes[done], size - done, MSG_WAITALL);
        if (got <= 0) refuse("the program has gone");
        done += got;
    }
    return bytes;
}

void send_all(int connection, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t sent = ::send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent <= 0) refuse("the program has gone");
        bytes.remove_prefix(sent);
    }
}

}  // namespace gpudap::backend::probes
