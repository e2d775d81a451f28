#include "os/plain_run.hpp"

#include <sys/wait.h>

#include <cstring>
#include <utility>

namespace gpudap::os {
namespace {

std::string name_of_signal(int number) {
    return number == 0 ? "" : std::string("a signal (") + ::strsignal(number) + ")";
}

}  // namespace

// The script goes through a pipe, since anyone can read a command line and the environment may hold secrets.
PlainRun::PlainRun(EventLoop& loop, const std::string& shell, std::string script, bool is_interactive)
    : script_(std::move(script)),
      terminal_(loop),
      process_({shell, "-s"}, {}, {}, SIGKILL, {Ward::Kind::program, terminal_.path(), is_interactive}),
      shell_input_(loop, process_.take_input()),
      child_signals_(loop, SIGCHLD, [this] { check_for_exit(); }) {}

void PlainRun::start(Reader::DataCallback on_output, ExitCallback on_exit) {
    on_exit_ = std::move(on_exit);
    terminal_.output().start(std::move(on_output));
    shell_input_.write("{ exec <>" + terminal_.path() + " >&0 2>&0\n" + script_ + "\nexit; }\n");
    check_for_exit();
}

void PlainRun::end() {
    on_exit_ = nullptr;
    process_.end();
}

void PlainRun::check_for_exit() {
    if (!on_exit_ || !process_.has_ended()) return;
    const int status = process_.end();
    terminal_.output().drain();
    if (status == 0) terminal_.outlive_adapter();
    constexpr int signal_base = 128;
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    std::exchange(on_exit_, nullptr)(signal != 0 ? signal_base + signal : WEXITSTATUS(status), name_of_signal(signal));
}

}  // namespace gpudap::os
