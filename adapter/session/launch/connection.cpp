#include "session/launch/connection.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <utility>

#include "backend/discovery.hpp"
#include "backend/probe_service.hpp"
#include "backend/registry.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text_lines.hpp"
#include "json/text.hpp"
#include "link/far_warden.hpp"
#include "os/foreground.hpp"
#include "recording/recorder.hpp"
#include "session/launch/debugger_environment.hpp"
#include "session/launch/dump_files.hpp"
#include "session/launch/env_file.hpp"
#include "session/launch/local_target.hpp"
#include "session/python/python_kernels.hpp"
#include "session/recordings/recorded_launch.hpp"

namespace gpudap::session {
namespace {

constexpr const char* defaults_variable = "GPU_DAP_CONFIG";

void require_something_to_debug(const debugger::Target& target) {
    if (!target.is_started_by_us()) return;
    if (target.attaches) {
        throw Error(ErrorId::launch_failed,
                    "There is nothing to attach to. Give 'pid', 'remote', 'coreFile' or 'replay'; to run a program, "
                    "use 'launch'.");
    }
    if (target.program.empty())
        throw Error(ErrorId::launch_failed, "There is nothing to debug. Give 'program', 'coreFile' or 'replay'.");
}

bool is_interactive(const LaunchConfig& config) {
    return config.console != ConsoleKind::debug_console;
}

void add_environment_file(LaunchConfig& config) {
    if (config.environment_file.empty()) return;
    const std::string path = resolve_path(config.environment_file, config.target);
    // VS Code's templates name a .env that most projects never make.
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
        config.warnings.push_back(fmt::format("There is no {}, so 'envFile' has no effect.", path));
        return;
    }
    for (auto& [name, value] : parse_env_file(read_named_file(path, "envFile"), path))
        config.target.environment.try_emplace(name, std::move(value));
}

void settle_launch_blocking(debugger::Target& target) {
    if (!target.is_started_by_us()) return;
    if (target.gpu_options.launches_block) backend::make_launches_block(target.environment);
    target.gpu_options.launches_block = backend::do_launches_block(search_places(target).variable);
}

void settle_recording(LaunchConfig& config) {
    config.record = resolve_path(config.record, config.target);
    if (!config.record_is_log_file || recording::may_be_recorded_to(config.record)) return;
    config.warnings.push_back(
        fmt::format("'logFile' has no effect: {} is not a recording, and is left as it is.", config.record));
    config.record.clear();
}

/// Fills in the command, and gives a sentence on it.
std::string aim_through_pipe(const LaunchConfig& config, link::PipeTransport pipe, link::DebuggerCommand& command) {
    // The target's folder and environment are those of the other machine.
    const debugger::Target here{.directory = pipe.directory};
    pipe.program = resolve_tool(pipe.program, "pipeProgram", here);
    if (!read_file(pipe.program, 1)) {
        throw Error(ErrorId::launch_failed, fmt::format("Cannot run {}: {}. Check 'pipeProgram' and 'pipeCwd'.",
                                                        pipe.program, why_unreadable(pipe.program)));
    }
    command.paths =
        config.debugger_path.empty() ? backend::debugger_names(config.debugger) : std::vector{config.debugger_path};
    command.pipe = pipe;
    command.run_mark = link::new_run_mark();
    command.far_folders = backend::usual_debugger_folders();
    return fmt::format("Using {} through {}.", fmt::join(command.paths, " or else "), pipe.program);
}

recording::ReplayIndex::Source entries_in(const std::string& path) {
    return [reader = std::make_shared<recording::EntryReader>(TextLines::of_file(path))]() mutable {
        std::optional<recording::Entry> entry;
        try {
            if (reader) entry = reader->next();
        } catch (const Error& error) {
            // The recording was whole when it was opened, and has been changed since.
            entry = {recording::Entry::Kind::notice, error.what() + std::string("\n")};
            reader.reset();
        }
        return entry;
    };
}

Connection connect_sanitizer(EventLoop& loop, LaunchConfig config) {
    if (!config.target.is_started_by_us() || config.pipe)
        throw Error(
            ErrorId::launch_failed,
            "A sanitizer starts the program itself, on this machine, so it cannot be used with a process, a core "
            "dump, a server or a pipe. Remove 'sanitizer'.");
    // A sanitizer can run a script, as it follows child processes.
    config.target.ignores_breakpoints = true;
    resolve_target(config.target);
    if (!std::exchange(config.record, {}).empty())
        config.warnings.emplace_back("'record' has no effect with 'sanitizer'.");
    Connection connection{.sanitizer =
                              std::make_unique<SanitizerRun>(config.sanitizer, config.target, config.debugger_path)};
    connection.plain_run = std::make_unique<os::PlainRun>(loop, shell_for(config.target),
                                                          connection.sanitizer->script(), is_interactive(config));
    connection.description = connection.sanitizer->description();
    connection.config = std::move(config);
    return connection;
}

backend::FoundDebugger prepare_local_debugger(LaunchConfig& config, backend::FileKind kind) {
    using Type = backend::FileKind::Type;
    const bool may_run_python = kind.type == Type::python || kind.type == Type::launcher;
    if (may_run_python && config.is_attended && config.target.is_started_by_us()) {
        backend::calm_watchdogs(config.target.environment, search_places(config.target));
        if (config.debugs_python_kernels) prepare_python_kernels(config);
    }
    // A held process does not have its driver yet, so nothing in it shows the vendor.
    const backend::Vendor* const needed = backend::vendor_of_driver(config.held_driver);
    return choose_debugger(config, needed != nullptr ? backend::FileKind{Type::program, needed} : kind);
}

/// The result is null unless the program's children are to be followed.
std::unique_ptr<ChildWatcher> join_or_begin_job(EventLoop& loop, LaunchConfig& config) {
    debugger::Target& target = config.target;
    if (target.process && !config.holding_job.empty())
        config.hold = std::make_shared<Hold>(Hold::claim(config.holding_job, *target.process));
    const bool follows = config.follows_children && target.is_started_by_us() && !config.pipe;
    return follows ? std::make_unique<ChildWatcher>(loop, target) : nullptr;
}

Connection connect_live(EventLoop& loop, LaunchConfig config) {
    debugger::Target& target = config.target;
    require_something_to_debug(target);
    add_environment_file(config);
    settle_launch_blocking(target);
    if (!config.sanitizer.empty()) return connect_sanitizer(loop, std::move(config));
    if (!target.remote.empty() && !target.arguments.empty())
        config.warnings.emplace_back("'args' has no effect with 'remote': give the arguments to the server.");

    Connection connection;
    if (!config.pipe) connection.unpacked_dumps = unpack_dumps(target);
    link::DebuggerCommand command{.arguments = config.debugger_arguments,
                                  .shell = shell_for(target),
                                  .attaches = target.attaches,
                                  .uses_server = !target.remote.empty(),
                                  .process = target.remote.empty() ? target.process : std::nullopt,
                                  .is_interactive = is_interactive(config)};
    if (config.pipe) {
        connection.description = aim_through_pipe(config, *config.pipe, command);
    } else if (const backend::FileKind kind = resolve_target(target);
               target.ignores_breakpoints && target.is_started_by_us()) {
        if (config.watches_plain_run) connection.children = join_or_begin_job(loop, config);
        if (connection.children && target.gpu_options.uses_probes) {
            connection.fence_service = backend::serve_exit_fences(
                loop,
                [&target](const std::string& name, std::string value) { target.environment[name] = std::move(value); });
        }
        connection.plain_run =
            std::make_unique<os::PlainRun>(loop, shell_for(target), shell_script(target), is_interactive(config));
        connection.description = "Running " + target.program + " with no debugger.";
        config.record.clear();
    } else {
        const backend::FoundDebugger found = prepare_local_debugger(config, kind);
        command.paths = {found.path};
        connection.description = fmt::format("Using {}, because {}.", found.path, found.reason);
    }
    settle_recording(config);
    if (!connection.plain_run) {
        command.environment = debugger_environment(target);
        connection.children = join_or_begin_job(loop, config);
        for (std::string& argument : debugger_arguments(target)) command.arguments.push_back(std::move(argument));
        auto process = std::make_unique<link::ProcessLink>(loop, command);
        if (command.is_interactive && !command.pipe)
            target.terminal_redirections = os::redirections_to_foreground_of(process->terminal()->path());
        connection.process = process.get();
        connection.link =
            backend::with_probe_service(loop, std::move(process), search_places(target), command.paths.front());
    }
    connection.takes_snapshots = !config.record.empty();
    connection.config = std::move(config);
    return connection;
}

}  // namespace

LaunchConfig apply_defaults(const LaunchConfig& given, std::optional<int> process) {
    const json::Json from_flags = process && given.target.attaches ? json::Json{{"pid", *process}} : json::Json();
    const std::string path = resolve_path(search_places(given.target).variable(defaults_variable), given.target);
    json::Json from_file;
    if (!path.empty()) {
        const std::string content = read_named_file(path, defaults_variable);
        const std::string text = as_utf8(content, path, ErrorId::launch_failed);
        if (!mi::trim(text).empty()) from_file = json::parse_settings(text, path);
    }
    return given.with_defaults({{&from_flags, "-p"}, {&from_file, defaults_variable}});
}

backend::FoundDebugger choose_debugger(const LaunchConfig& config, backend::FileKind kind) {
    if (config.debugger_path.empty())
        return backend::find_debugger(config.debugger, kind, search_places(config.target));
    const std::string path = resolve_tool(config.debugger_path, "debuggerPath", config.target);
    if (!read_file(path, 1)) {
        throw Error(ErrorId::launch_failed,
                    fmt::format("Cannot run the debugger {}: {}. Check 'debuggerPath'.", path, why_unreadable(path)));
    }
    return {path, "'debuggerPath' names it"};
}

Connection connect_replay(EventLoop& loop, const LaunchConfig& config) {
    if (!config.record.empty())
        throw Error(ErrorId::launch_failed, "'record' and 'replay' cannot be used together. Remove one.");
    const std::string path = resolve_path(config.replay, config.target);
    auto recording = std::make_shared<const recording::Recording>(recording::load_outline(path));
    // Only the target is taken, and it only ever reaches the replay link: nothing in a recording is run or written to.
    LaunchConfig replayed{.target = recorded_config(*recording, path).target,
                          .source_map = config.source_map,
                          .warnings = config.warnings};
    auto link = std::make_unique<recording::ReplayLink>(loop, recording, entries_in(path),
                                                        recording::ReplayLink::Pace::stop_to_stop);
    const recording::ReplayLink* const replay = link.get();
    return {.link = std::move(link),
            .config = std::move(replayed),
            .description = fmt::format("Replaying {}. Nothing runs: continue goes to the next recorded stop.{}", path,
                                       recording->cut_short ? " Its last line is cut short, and is left out." : ""),
            .recording = std::move(recording),
            .replay = replay,
            .reports_progress = false};
}

Connector user_connector(std::optional<int> process) {
    return [process](EventLoop& loop, const LaunchConfig& given) {
        LaunchConfig config = apply_defaults(given, process);
        return config.replay.empty() ? connect_live(loop, std::move(config)) : connect_replay(loop, config);
    };
}

}  // namespace gpudap::session
