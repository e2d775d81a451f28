#include "session/job/hold.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cstdint>

#include "backend/helper/follower/messages.hpp"
#include "os/socket.hpp"

namespace gpudap::session {
namespace {

/// The other end does nothing but wait for this, so it answers at once unless it has been suspended.
template <typename Record>
void ask(const Descriptor& connection, const Record& question) {
    constexpr int most_milliseconds = 5000;
    if (::send(connection.get(), &question, sizeof question, MSG_NOSIGNAL) < 0) return;
    pollfd answer{.fd = connection.get(), .events = POLLIN};
    while (::poll(&answer, 1, most_milliseconds) < 0 && errno == EINTR) continue;
    char byte = 0;
    ::recv(connection.get(), &byte, 1, MSG_DONTWAIT);
}

}  // namespace

Hold Hold::claim(const std::string& job, int process) {
    using backend::follower::Message;
    Hold hold(os::connect_without_file('\0' + job));
    ask(hold.connection_, Message{Message::Kind::claim, process});
    return hold;
}

void Hold::let_in(int adapter) const {
    ask(connection_, std::int32_t{adapter});
}

}  // namespace gpudap::session
