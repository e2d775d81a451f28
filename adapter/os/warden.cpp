#include "os/warden.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <set>
#include <thread>

#include "os/descriptors.hpp"
#include "os/foreground.hpp"
#include "os/leftover_traps.hpp"
#include "os/leftover_watchpoints.hpp"
#include "os/process_signals.hpp"
#include "os/process_tree.hpp"

namespace gpudap::os {
namespace {

/// Real-time signals arrive lowest first, so an order to spare is never overtaken.
enum class Order : std::uint8_t { spare, end, adapter_died };

int signal_for(Order order) {
    return SIGRTMIN + static_cast<int>(order);
}

constexpr unsigned seconds_to_detach = 10;
/// A process that is stuck in a driver does not die, and the adapter waits for us.
constexpr unsigned seconds_to_die = 1;

/// Orphans become ours, so none escapes by forking meanwhile.
void kill_descendants() {
    std::set<pid_t> killed;
    for (bool found = true; found;) {
        found = false;
        for (const pid_t process : descendants_of(::getpid())) {
            if (!killed.insert(process).second) continue;
            ::kill(process, SIGKILL);
            found = true;
        }
    }
}

/// That is why an attach often fails, and the other debugger's breakpoints must stay.
bool is_under_other_debugger(pid_t process) {
    return signals_of(process).value_or(ProcessSignals()).tracer != 0 && !is_traced_from_under(process, ::getpid());
}

/// A debugger that is told to quit may leave a SIGSTOP behind, which takes a moment to act.
void wake_if_suspended(pid_t process) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (status_of(process).suspended) ::kill(process, SIGCONT);
}

[[noreturn]] void end_as(int status) {
    if (WIFSIGNALED(status)) {
        ::prctl(PR_SET_DUMPABLE, 0);
        std::signal(WTERMSIG(status), SIG_DFL);
        sigset_t all_others;
        ::sigfillset(&all_others);
        ::sigdelset(&all_others, WTERMSIG(status));
        ::sigprocmask(SIG_SETMASK, &all_others, nullptr);
        ::kill(::getpid(), WTERMSIG(status));
    }
    ::_exit(WEXITSTATUS(status));
}

class Warden {
public:
    Warden(pid_t child, int death_signal) : child_(child), death_signal_(death_signal) {}

    [[noreturn]] void run(const Ward& ward) {
        const pid_t attached = ward.attached.value_or(0);
        const bool was_running = ward.attached && !status_of(attached).suspended;
        wait();
        // The adapter does this too, but may have been killed along with the debugger.
        if (ward.attached && status_ != 0 && !is_under_other_debugger(attached)) remove_leftover_traps(attached);
        const bool program_succeeded = ward.kind == Ward::Kind::program && status_ == 0;
        if (!program_succeeded) ::kill(-child_, SIGKILL);
        if (!program_succeeded && !spares_) kill_descendants();
        ::alarm(seconds_to_die);
        if (!status_) wait();
        if (ward.attached && status_ != 0) disable_leftover_watchpoints(attached);
        if (has_adapter_died_ && was_running) wake_if_suspended(attached);
        // Our own end sends SIGHUP to the foreground.
        if (ward.is_interactive) take_foreground();
        end_as(status_.value_or(SIGKILL));
    }

private:
    /// Waits until the child has ended, or must be ended.
    void wait() {
        sigset_t all;
        ::sigfillset(&all);
        // Even after the child's end, an order that came before it counts.
        const timespec at_once{};
        for (int number = 0; number != SIGALRM && number != signal_for(Order::end);) {
            number = ::sigtimedwait(&all, nullptr, status_ ? &at_once : nullptr);
            if (number < 0 && status_) return;
            spares_ = spares_ || number == signal_for(Order::spare);
            if (number == SIGCHLD) reap();
            if (number != signal_for(Order::adapter_died)) continue;
            has_adapter_died_ = true;
            if (death_signal_ == SIGKILL || status_) return;
            ::kill(child_, death_signal_);
            ::kill(child_, SIGCONT);
            ::alarm(seconds_to_detach);
        }
    }

    void reap() {
        int status = 0;
        for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child_) status_ = status;
        }
    }

    pid_t child_;
    int death_signal_;
    bool spares_ = false;
    bool has_adapter_died_ = false;
    std::optional<int> status_;
};

}  // namespace

pid_t fork_under_warden(pid_t adapter, const Ward& ward, int death_signal) {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, &before);
    std::signal(SIGCHLD, SIG_DFL);
    ::setsid();
    if (!ward.terminal.empty()) ::close(::open(ward.terminal.c_str(), O_RDWR | O_CLOEXEC));
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::prctl(PR_SET_PDEATHSIG, signal_for(Order::adapter_died));
    const pid_t warden = ::getpid();
    const pid_t child = ::getppid() == adapter ? ::fork() : -1;
    if (child < 0) ::_exit(EXIT_FAILURE);
    if (child == 0) {
        ::sigprocmask(SIG_SETMASK, &before, nullptr);
        return warden;
    }
    ::prctl(PR_SET_NAME, "gpu-warden");
    close_all_descriptors();
    Warden(child, death_signal).run(ward);
}

void ask_warden_to_spare_descendants(pid_t warden) {
    ::kill(warden, signal_for(Order::spare));
}

void ask_warden_to_end(pid_t warden) {
    ::kill(warden, signal_for(Order::end));
    ::kill(warden, SIGCONT);
}

}  // namespace gpudap::os
