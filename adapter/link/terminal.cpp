#include "link/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdlib>

#include "link/error.hpp"

namespace gpudap::link {
namespace {

void check(bool succeeded) {
    if (succeeded) return;
    throw Error(ErrorId::launch_failed,
                "Cannot open a terminal for the program: " + system_message() + ". Is /dev/pts mounted?");
}

}  // namespace

Terminal::Terminal() : master_(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    std::array<char, 64> name{};
    check(master_.is_open() && ::grantpt(master_.get()) == 0 && ::unlockpt(master_.get()) == 0 &&
          ::ptsname_r(master_.get(), name.data(), name.size()) == 0);
    path_ = name.data();
    slave_ = Descriptor(::open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));

    termios settings{};
    check(slave_.is_open() && ::tcgetattr(slave_.get(), &settings) == 0);
    settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    settings.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    check(::tcsetattr(slave_.get(), TCSANOW, &settings) == 0);

    // Programs that draw progress bars divide by the width.
    const winsize size{.ws_row = 24, .ws_col = 120};
    ::ioctl(slave_.get(), TIOCSWINSZ, &size);
}

}  // namespace gpudap::link
