#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/link.hpp"

namespace gpudap::debugger {

struct ProgramArgument {
    std::string text;
    /// `<`, `>` or `2>`, meant for the shell that starts the program.
    bool is_redirection = false;

    bool operator==(const ProgramArgument&) const = default;
};

/// What to debug. Paths are absolute.
struct Target {
    std::string program;
    std::vector<ProgramArgument> arguments;
    /// Empty for the adapter's own.
    std::string directory;
    /// Changes to the adapter's environment; a variable with no value is removed.
    std::map<std::string, std::optional<std::string>> environment;
    bool stop_on_entry = false;
    /// If set, nothing is run.
    std::string core_file;
};

/// The commands that load the program, and give it exactly these arguments and this environment.
std::vector<link::Request> load_commands(const Target& target);

}  // namespace gpudap::debugger
