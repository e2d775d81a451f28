#include "backend/cuda/helper/reporting_thread.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include <charconv>
#include <ctime>

#include "backend/helper/libraries.hpp"
#include "backend/helper/wrapping.hpp"

namespace gpudap::backend::helper {
namespace {

constexpr int milliseconds_for_reports = 1000;
#ifdef SYS_epoll_wait
constexpr long waiting_call = SYS_epoll_wait;
#else
constexpr long waiting_call = SYS_epoll_pwait;
#endif

std::atomic<long> reporting_thread;
std::atomic<int> reporting_epoll;

int on_epoll_wait(int epoll, void* events, int most_events, int timeout) {
    reporting_epoll = epoll;
    reporting_thread = system_call(SYS_gettid);
    return call_wrapped<on_epoll_wait>(epoll, events, most_events, timeout);
}

// Handlers run in reverse, so the wait comes just before each of the library's own.
int on_add_exit_handler(void (*handler)(void*), void* argument, void* library) {
    const int result = call_wrapped<on_add_exit_handler>(handler, argument, library);
    call_wrapped<on_add_exit_handler>(+[](void* /*argument*/) { wait_for_reporting_thread(); }, nullptr, library);
    return result;
}

// A thread that is being woken still seems to wait, but its events have then not been taken.
bool is_idle(long file_of_its_call) {
    pollfd events{.fd = reporting_epoll, .events = POLLIN, .revents = 0};
    timespec no_time{};
    system_call(SYS_ppoll, &events, 1, &no_time);
    std::array<char, 16> text{};
    if (system_call(SYS_pread64, file_of_its_call, text.data(), text.size(), 0) <= 0) return true;
    long call = -1;
    std::from_chars(text.begin(), text.end(), call);
    return call == waiting_call && (events.revents & POLLIN) == 0;
}

}  // namespace

bool has_reporting_thread(const link_map& library) {
    return last_part_of(library.l_name).starts_with("libcudadebugger.so");
}

Word wrap_for_reporting_thread(std::string_view name, Word function) {
    if (name == "epoll_wait") return wrap<on_epoll_wait>(function);
    return name == "__cxa_atexit" ? wrap<on_add_exit_handler>(function) : function;
}

void wait_for_reporting_thread() {
    const long thread = reporting_thread;
    if (thread == 0) return;
    const long file = open_numbered_file("/proc/self/task/", thread, "/syscall");
    for (int looks = 0; reporting_thread != 0 && !is_idle(file);) {
        // A thread that is stuck elsewhere costs one wait, and no more until it comes back.
        if (!wait_a_moment(looks, milliseconds_for_reports)) reporting_thread = 0;
    }
    system_call(SYS_close, file);
}

}  // namespace gpudap::backend::helper
