// These say how a debugger is started, on this machine or through a pipe.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/pipe_transport.hpp"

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
    std::optional<PipeTransport> pipe;
    /// Through a pipe, these are added to the end of PATH over there.
    std::vector<std::string> far_folders;
    /// The program is not ours, so if the adapter is killed the debugger must get to take its breakpoints out.
    bool attaches = false;
    /// A server runs the program, perhaps on yet another machine.
    bool uses_server = false;
    /// The debugger attaches to this process of this machine.
    std::optional<int> local_process;
    /// Somebody types in the program's terminal, so the program must control it.
    bool is_interactive = false;
};

/// A local debugger gives its program the terminal at this path.
std::vector<std::string> command_line(const DebuggerCommand& command, const std::string& terminal);
/// Gives the variables for the process that the command line starts, on top of the adapter's.
std::map<std::string, std::string> local_environment(const DebuggerCommand& command);
/// This text must reach that process's input before any command. It takes the environment through a pipe, since any
/// user of either machine can read a command line.
std::string first_input(const DebuggerCommand& command);

}  // namespace gpudap::link
