// These say how a debugger is started, on this machine or through a pipe.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/pipe_transport.hpp"
#include "os/detached_process.hpp"

namespace gpudap::link {

/// These change the environment that the debugger would inherit.
struct DebuggerEnvironment {
    std::map<std::string, std::string> variables;
    /// Each of these lists of folders goes before the inherited list of that name.
    std::map<std::string, std::string> first_folders;
};

struct DebuggerCommand {
    /// Through a pipe, each is a path or a name on PATH over there, and the first that exists is run.
    std::vector<std::string> paths;
    std::vector<std::string> arguments;
    DebuggerEnvironment environment;
    /// The debugger starts the program through this shell.
    std::string shell = "/bin/sh";
    std::optional<PipeTransport> pipe;
    /// Through a pipe, these are added to the end of PATH over there.
    std::vector<std::string> far_folders;
    /// Through a pipe, the debugger and all that it starts have this in their environment.
    std::string run_mark;
    /// The program is not ours, so if the adapter is killed the debugger must get to take its breakpoints out.
    bool attaches = false;
    /// A server runs the program, perhaps on yet another machine.
    bool uses_server = false;
    /// The debugger attaches to this process, which is on its own machine.
    std::optional<int> process;
    /// Somebody types in the program's terminal, so the program must be in its foreground.
    bool is_interactive = false;
};

/// A local debugger gives its program the terminal at this path, unless that is interactive.
std::vector<std::string> command_line(const DebuggerCommand& command, const std::string& terminal);
/// Gives the variables for the process that the command line starts, on top of the adapter's.
std::map<std::string, std::string> local_environment(const DebuggerCommand& command);
/// This text must reach that process's input before any command. It takes the environment through a pipe, since any
/// user of either machine can read a command line.
std::string first_input(const DebuggerCommand& command);

/// This attaches to the program once more and lets go at once. There is none unless that is a process of this machine.
std::optional<os::Errand> attach_and_detach(const DebuggerCommand& command);
/// This ends a debugger at the far end of a pipe that has not ended by itself. There is none where it is not needed.
std::optional<os::Errand> end_far_debugger(const DebuggerCommand& command);

}  // namespace gpudap::link
