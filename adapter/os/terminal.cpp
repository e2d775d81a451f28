#include "os/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "os/descriptors.hpp"

namespace gpudap::os {
namespace {

void check_terminal(bool succeeded) {
    if (succeeded) return;
    throw Error(ErrorId::launch_failed,
                "Cannot open a terminal for the program: " + system_message() + ". Is /dev/pts mounted?");
}

std::string unlock(const Descriptor& master) {
    std::array<char, 64> name{};
    check_terminal(master.is_open() && ::grantpt(master.get()) == 0 && ::unlockpt(master.get()) == 0 &&
                   ::ptsname_r(master.get(), name.data(), name.size()) == 0);
    return name.data();
}

void set_mode(const Descriptor& slave, bool interactive, TerminalSize size) {
    termios settings{};
    check_terminal(slave.is_open() && ::tcgetattr(slave.get(), &settings) == 0);
    settings.c_oflag = interactive ? settings.c_oflag | OPOST : settings.c_oflag & ~static_cast<tcflag_t>(OPOST);
    settings.c_lflag = interactive ? settings.c_lflag | ECHO : settings.c_lflag & ~static_cast<tcflag_t>(ECHO);
    // No shell is there to bring back a program that Ctrl-Z has suspended.
    settings.c_cc[VSUSP] = _POSIX_VDISABLE;
    check_terminal(::tcsetattr(slave.get(), TCSANOW, &settings) == 0);

    // Programs that draw progress bars divide by the width.
    const winsize window{.ws_row = size.rows, .ws_col = size.columns};
    ::ioctl(slave.get(), TIOCSWINSZ, &window);
}

[[noreturn]] void discard_until_closed(int master) {
    ::setsid();
    close_all_descriptors({master});
    // The client kills the adapter's process group, or its whole tree, as soon as it has its answer.
    if (::fork() > 0) ::_exit(EXIT_SUCCESS);
    std::array<char, 4096> discarded{};
    pollfd readable{master, POLLIN, 0};
    while (::poll(&readable, 1, -1) > 0 &&
           (::read(master, discarded.data(), discarded.size()) > 0 || errno == EAGAIN)) {
    }
    ::_exit(EXIT_SUCCESS);
}

}  // namespace

Terminal::Terminal(EventLoop& loop)
    : master_(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)),
      path_(unlock(master_)),
      slave_(::open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC)),
      output_(loop, duplicate(master_.get())),
      input_(loop, duplicate(master_.get())) {
    set_mode(slave_, false, {});
}

void Terminal::make_interactive(TerminalSize size) {
    set_mode(slave_, true, size);
}

void Terminal::outlive_adapter() {
    slave_.close();
    pollfd hang_up{master_.get(), 0, 0};
    if (::poll(&hang_up, 1, 0) > 0) return;
    const pid_t child = ::fork();
    if (child == 0) discard_until_closed(master_.get());
    while (child > 0 && ::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
}

}  // namespace gpudap::os
