#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/child_process.hpp"
#include "os/terminal.hpp"

namespace gpudap::os {

/// A program that runs on a terminal of its own, with no debugger.
class PlainRun {
public:
    /// The code is the one that a shell would give. `signal_name` is set if a signal ended the program.
    using ExitCallback = std::function<void(int code, const std::string& signal_name)>;

    /// `script` is shell text that ends by replacing the shell with the program. Throws Error if no shell can be
    /// started. The program controls its terminal only if that is interactive.
    PlainRun(EventLoop& loop, const std::string& shell, std::string script, bool is_interactive);

    Terminal& terminal() { return terminal_; }
    void start(Reader::DataCallback on_output, ExitCallback on_exit);
    void ask_to_end() const { process_.signal(SIGTERM); }
    /// Kills the program, and calls nothing back.
    void end();

private:
    void check_for_exit();

    std::string script_;
    Terminal terminal_;
    ChildProcess process_;
    Writer shell_input_;
    SignalWatch child_signals_;
    ExitCallback on_exit_;
};

}  // namespace gpudap::os
