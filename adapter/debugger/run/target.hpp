#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/gpu_types.hpp"
#include "link/link.hpp"

namespace gpudap::debugger {

struct ProgramArgument {
    std::string text;
    /// The text, such as `<` or `2>&1`, is meant for the shell that starts the program.
    bool is_redirection = false;

    bool operator==(const ProgramArgument&) const = default;
};

struct SetupCommand {
    std::string text;
    bool may_fail = false;

    bool operator==(const SetupCommand&) const = default;
};

/// A target says what to debug. Paths are absolute, unless they are on another machine.
struct Target {
    std::string program;
    std::vector<ProgramArgument> arguments;
    /// An empty directory means the adapter's own.
    std::string directory;
    /// These change the adapter's environment. A variable with no value is removed.
    std::map<std::string, std::optional<std::string>> environment;
    bool stop_on_entry = false;
    /// If either is set, nothing is run. The first is the GPU's.
    std::string core_file;
    std::string host_core_file;
    std::optional<int> process;
    /// This is the address of a gdbserver.
    std::string remote;
    /// The program was there before us, and by default goes on after us.
    bool attaches = false;
    /// Another program, which we have started, has started this one.
    bool is_child = false;
    /// The debugger runs elsewhere, and has no terminal to give the program.
    bool through_pipe = false;
    /// This shell text gives the program a terminal that somebody types in. The debugger gives it any other.
    std::string terminal_redirections;
    bool ignores_breakpoints = false;
    bool steps_into_toolkit = false;

    std::vector<SetupCommand> setup_commands;
    std::string sysroot;
    /// The folders are separated by colons.
    std::string library_path;
    backend::GpuOptions gpu_options;

    bool is_core_dump() const { return !core_file.empty() || !host_core_file.empty(); }
    bool is_started_by_us() const { return !is_core_dump() && !process && remote.empty(); }
};

/// This shell can carry out the target's redirections.
std::string shell_for(const Target& target);
/// The debugger's own command line must hold these arguments.
std::vector<std::string> debugger_arguments(const Target& target);
/// These commands load the program, and give it exactly the target's arguments and environment.
std::vector<link::Request> load_commands(const Target& target);
/// The script runs the program in the same way with no debugger.
std::string shell_script(const Target& target);

}  // namespace gpudap::debugger
