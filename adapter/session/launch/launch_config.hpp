#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/discovery.hpp"
#include "debugger/run/target.hpp"
#include "json/field.hpp"
#include "link/pipe_transport.hpp"
#include "session/job/hold.hpp"
#include "session/sources/source_map.hpp"

namespace gpudap::session {

inline bool is_launch(const std::string& command) {
    return command == "launch" || command == "attach";
}

/// Only the adapter writes this key, for a child session.
inline constexpr const char* held_key = "__held";

enum class ConsoleKind : std::uint8_t { debug_console, integrated_terminal, external_terminal };

/// The names are in the order of `backend::SearchMode`.
inline constexpr std::array<std::string_view, 3> search_mode_names{"exact", "exhaustive", "debugger"};

/// The arguments of `launch` and `attach`, as docs/configuration.md lists them.
struct LaunchConfig {
    debugger::Target target;
    std::string environment_file;
    ConsoleKind console = ConsoleKind::debug_console;
    std::string debugger{backend::automatic_debugger};
    std::string debugger_path;
    std::vector<std::string> debugger_arguments;
    std::optional<link::PipeTransport> pipe;
    std::vector<SourceMap::Rule> source_map;
    std::string record;
    /// The recording was asked for as Nsight's `logFile`, which may name a log that Nsight wrote.
    bool record_is_log_file = false;
    /// This overrides the keys and their defaults.
    bool forbids_recording = false;
    std::string replay;
    /// The program runs under this tool, in place of a debugger.
    std::string sanitizer;
    bool follows_children = true;
    bool debugs_python_kernels = true;
    /// The children of a program with no debugger are held and told of too.
    bool watches_plain_run = false;
    /// Somebody looks at the stops, for as long as they like.
    bool is_attended = true;
    /// The process is a child in a job, and is held just before it loads this driver.
    std::string held_driver;
    /// Either the hold is ours already, or the adapter of this job has it.
    std::shared_ptr<Hold> hold;
    std::string holding_job;
    /// Each sentence tells of something that was given and has no effect.
    std::vector<std::string> warnings;
    std::shared_ptr<const json::Json> given;

    /// Leaves paths as they were given, and throws json::InvalidField for a bad key.
    static LaunchConfig decode(const json::Field& arguments);
    /// Decodes the keys again, and takes those that were not given from these objects.
    LaunchConfig with_defaults(const std::vector<json::Field>& defaults) const;
};

}  // namespace gpudap::session
