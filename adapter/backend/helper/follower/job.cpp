#include "backend/helper/follower/job.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cerrno>

#include "backend/helper/follower/messages.hpp"

namespace gpudap::backend::follower {
namespace {

using helper::system_call;

/// A program may overwrite its first environment to change its title, so the entries are copied.
std::array<char, 4096> saved_text;
JobEntries own_entries;
std::atomic<long> process_that_waited;
helper::Word programs_ptracer = 0;

/// A connection that has failed is closed.
class Connection {
public:
    Connection(Message message, std::string_view name)
        : socket_(system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        std::copy_n(name.begin(), std::min(name.size(), message.name.size() - 1), message.name.begin());
        sockaddr_un address{.sun_family = AF_UNIX};
        std::string_view job = own_entries.job;
        job.remove_prefix(job.find('=') + 1);
        const std::size_t size = std::min(job.size(), sizeof address.sun_path - 1);
        std::copy_n(job.begin(), size, address.sun_path + 1);
        long result = -EINTR;
        while (result == -EINTR) result = system_call(SYS_connect, socket_, &address, sizeof(sa_family_t) + 1 + size);
        send(message);
    }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { system_call(SYS_close, socket_); }

    template <typename Record>
    void send(const Record& record) const {
        system_call(SYS_sendto, socket_, &record, sizeof record, MSG_NOSIGNAL, 0, 0);
    }
    bool receive(std::int32_t& number) const {
        long result = -EINTR;
        while (result == -EINTR) result = system_call(SYS_read, socket_, &number, sizeof number);
        return result == sizeof number;
    }

private:
    long socket_;
};

/// NVIDIA's driver starts this for the debugger, with the program's environment. With a debugger of its own, it would
/// start another, without end.
bool is_drivers_agent() {
    std::array<char, 4096> path{};
    system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path.data(), path.size() - 1);
    const std::string_view program = path.data();
    return program.find("NvDebugAgent") != std::string_view::npos || program.ends_with("/cudbgprocess");
}

}  // namespace

void join_job(char** environment) {
    const std::string_view variable = job_variable;
    std::span<char> room = saved_text;
    for (char** each = environment; *each != nullptr; ++each) {
        const std::string_view entry = *each;
        const bool is_job = entry.starts_with(variable) && entry.find('=') == variable.size();
        if ((!is_job && !entry.starts_with("LD_AUDIT=")) || entry.size() >= room.size()) continue;
        std::ranges::copy(entry, room.begin());
        (is_job ? own_entries.job : own_entries.auditors) = {room.data(), entry.size()};
        room = room.subspan(entry.size() + 1);
    }
}

const JobEntries& job_entries() {
    return own_entries;
}

bool wait_for_debugger(std::string_view driver) {
    const long process = system_call(SYS_getpid);
    if (own_entries.job.empty() || process_that_waited.exchange(process) == process || is_drivers_agent()) return false;
    const Connection adapter({Message::Kind::needs_driver, static_cast<std::int32_t>(process)}, driver);
    bool has_let_in = false;
    // Under Yama, only a process's ancestors may attach to it, unless it names another.
    for (std::int32_t tracers_ancestor = 0; adapter.receive(tracers_ancestor); has_let_in = true) {
        system_call(SYS_prctl, PR_SET_PTRACER, tracers_ancestor);
        adapter.send('y');
    }
    if (has_let_in) system_call(SYS_prctl, PR_SET_PTRACER, programs_ptracer);
    return has_let_in;
}

void tell_of_killed_child(int child, int signal, std::string_view name) {
    const Connection adapter({Message::Kind::child_killed, child, signal}, name);
}

void note_programs_ptracer(helper::Word process) {
    programs_ptracer = process;
}

}  // namespace gpudap::backend::follower
