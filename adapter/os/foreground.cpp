#include "os/foreground.hpp"

#include <fmt/format.h>

#include <csignal>

#include "base/descriptor.hpp"
#include "base/shell.hpp"

namespace gpudap::os {

void take_foreground() {
    const Descriptor terminal(::open("/dev/tty", O_RDWR | O_CLOEXEC));
    // The request would otherwise suspend a process that is in the background.
    const auto handler = std::signal(SIGTTOU, SIG_IGN);
    ::tcsetpgrp(terminal.get(), ::getpgrp());
    std::signal(SIGTTOU, handler);
}

// The program's environment may load libraries that are not meant for ours.
std::string redirections_to_foreground_of(const std::string& terminal) {
    return fmt::format("0<>{}$(unset LD_PRELOAD LD_LIBRARY_PATH; /proc/{}/exe foreground) >&0 2>&0",
                       shell_quote(terminal), ::getpid());
}

}  // namespace gpudap::os
