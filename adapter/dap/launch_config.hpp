#pragma once

#include <string>
#include <vector>

#include "backend/discovery.hpp"
#include "debugger/target.hpp"
#include "protocol/field.hpp"

namespace gpudap::dap {

inline bool is_launch(const std::string& command) {
    return command == "launch" || command == "attach";
}

/// The arguments of `launch` and `attach`, as docs/configuration.md lists them.
struct LaunchConfig {
    debugger::Target target;
    backend::DebuggerChoice debugger = backend::DebuggerChoice::automatic;
    std::string debugger_path;
    std::vector<std::string> debugger_arguments;
    std::string record;
    std::string replay;
    /// Keys that were given and have no effect.
    std::vector<std::string> ignored_keys;

    /// Throws protocol::InvalidField. Paths are left as they were given.
    static LaunchConfig decode(const protocol::Field& arguments);
};

/// The arguments as a recording may hold them: with the paths that `config` resolved, and without any value that
/// could be a secret, which is to say those of the environment and of keys that we do not know.
protocol::Json arguments_for_recording(const protocol::Json& arguments, const LaunchConfig& config);

}  // namespace gpudap::dap
