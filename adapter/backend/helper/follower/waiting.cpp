// Only a process's parent learns how it has ended, so the follower looks on when a parent waits.
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "backend/helper/follower/job.hpp"
#include "backend/helper/follower/wrappers.hpp"

namespace gpudap::backend::follower {
namespace {

using helper::as_pointer;
using helper::system_call;

int on_waitid(idtype_t kind, id_t id, siginfo_t* end, int options);

bool is_death_by_signal(const siginfo_t& end) {
    return end.si_pid != 0 && (end.si_code == CLD_KILLED || end.si_code == CLD_DUMPED);
}

/// A child has a name only until it is reaped, so this waits as the caller is about to, but leaves the child there.
class NextChild {
public:
    NextChild(idtype_t kind, id_t id, int options) {
        static Word libcs_error = 0;
        if (libcs_error == 0) libcs_error = find_in_libc("__errno_location");
        int& error = *as_pointer<int*()>(libcs_error)();
        const int error_before = error;
        siginfo_t end{};
        const bool has_failed = call_wrapped<on_waitid>(kind, id, &end, options | WNOWAIT) != 0;
        was_interrupted_ = has_failed && error == EINTR;
        if (!was_interrupted_) error = error_before;
        if (!has_failed && is_death_by_signal(end)) read_name(end.si_pid);
    }

    /// The caller must then fail, as it would have without us.
    bool was_interrupted() const { return was_interrupted_; }
    std::string_view name_of(pid_t child) const { return child == process_ ? name_.data() : ""; }

private:
    void read_name(pid_t child) {
        process_ = child;
        const long file = helper::open_numbered_file("/proc/", child, "/comm");
        system_call(SYS_read, file, name_.data(), name_.size() - 1);
        system_call(SYS_close, file);
        std::ranges::replace(name_, '\n', '\0');
    }

    bool was_interrupted_ = false;
    pid_t process_ = 0;
    std::array<char, 32> name_{};
};

template <typename Wait>
pid_t watch_wait(pid_t which, int* status, int options, const Wait& wait) {
    const idtype_t group_or_one = which > 0 ? P_PID : P_PGID;
    const long id = which == 0 ? system_call(SYS_getpgid, 0) : std::max<long>(which, -long{which});
    const NextChild next(which == -1 ? P_ALL : group_or_one, static_cast<id_t>(id), options | WEXITED);
    if (next.was_interrupted()) return -1;
    int own_status = 0;
    int* const place = status != nullptr ? status : &own_status;
    const pid_t child = wait(place);
    if (child > 0 && WIFSIGNALED(*place)) tell_of_killed_child(child, WTERMSIG(*place), next.name_of(child));
    return child;
}

pid_t on_wait(int* status) {
    return watch_wait(-1, status, 0, [](int* place) -> pid_t { return call_wrapped<on_wait>(place); });
}

pid_t on_waitpid(pid_t which, int* status, int options) {
    return watch_wait(which, status, options,
                      [=](int* place) -> pid_t { return call_wrapped<on_waitpid>(which, place, options); });
}

pid_t on_wait3(int* status, int options, void* usage) {
    return watch_wait(-1, status, options,
                      [=](int* place) -> pid_t { return call_wrapped<on_wait3>(place, options, usage); });
}

pid_t on_wait4(pid_t which, int* status, int options, void* usage) {
    return watch_wait(which, status, options,
                      [=](int* place) -> pid_t { return call_wrapped<on_wait4>(which, place, options, usage); });
}

int on_waitid(idtype_t kind, id_t id, siginfo_t* end, int options) {
    const NextChild next(kind, id, options);
    if (next.was_interrupted()) return -1;
    const int result = call_wrapped<on_waitid>(kind, id, end, options);
    if (result == 0 && end != nullptr && is_death_by_signal(*end))
        tell_of_killed_child(end->si_pid, end->si_status, next.name_of(end->si_pid));
    return result;
}

// These two wait inside libc, and do not say for which process.
int on_system(const char* command) {
    const int status = call_wrapped<on_system>(command);
    if (command != nullptr && status > 0 && WIFSIGNALED(status)) tell_of_killed_child(0, WTERMSIG(status), "");
    return status;
}

int on_pclose(void* stream) {
    const int status = call_wrapped<on_pclose>(stream);
    if (status > 0 && WIFSIGNALED(status)) tell_of_killed_child(0, WTERMSIG(status), "");
    return status;
}

}  // namespace

Word wrap_waiting(std::string_view name, Word function) {
    if (name == "wait") return wrap<on_wait>(function);
    if (name == "waitpid") return wrap<on_waitpid>(function);
    if (name == "wait3") return wrap<on_wait3>(function);
    if (name == "wait4") return wrap<on_wait4>(function);
    if (name == "waitid") return wrap<on_waitid>(function);
    if (name == "system") return wrap<on_system>(function);
    return name == "pclose" ? wrap<on_pclose>(function) : function;
}

}  // namespace gpudap::backend::follower
