#include "dap/connection.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "backend/discovery.hpp"
#include "link/error.hpp"
#include "link/files.hpp"
#include "link/process_link.hpp"
#include "protocol/message.hpp"

namespace gpudap::dap {
namespace {

namespace fs = std::filesystem;
using backend::FileKind;

[[noreturn]] void fail(const std::string& message) {
    throw Error(ErrorId::launch_failed, message);
}

/// Relative to `cwd`, or to where the adapter runs.
std::string resolve(const std::string& path, const debugger::Target& target) {
    return path.empty() ? path : fs::absolute(fs::path(target.directory) / path).string();
}

backend::SearchPlaces search_places(const debugger::Target& target) {
    return {[environment = target.environment](const std::string& name) {
        if (const auto set = environment.find(name); set != environment.end()) return set->second.value_or("");
        const char* const inherited = std::getenv(name.c_str());
        return std::string(inherited != nullptr ? inherited : "");
    }};
}

/// A bare name that is not in the folder is looked up on PATH.
std::string resolve_executable(const std::string& name, const debugger::Target& target) {
    std::string path = resolve(name, target);
    std::error_code ignored;
    if (name.find('/') != std::string::npos || fs::exists(path, ignored)) return path;
    return backend::find_on_path(name, search_places(target)).value_or(path);
}

FileKind inspect(const std::string& path, std::string_view key) {
    if (!link::read_file(path, 1))
        fail(fmt::format("Cannot open {}: {}. Check '{}'.", path, link::why_unreadable(path), key));
    return backend::inspect_file(path);
}

FileKind check_core(const std::string& path) {
    const FileKind kind = inspect(path, "coreFile");
    if (kind == FileKind::host_core) fail(path + " is a host core dump. 'coreFile' opens only CUDA core dumps.");
    if (kind != FileKind::cuda_core) fail(path + " is not a CUDA core dump. If it is compressed, unpack it first.");
    return kind;
}

FileKind check_program(const std::string& path) {
    const FileKind kind = inspect(path, "program");
    if (kind == FileKind::cuda_core || kind == FileKind::host_core)
        fail(path + " is a core dump. Name it in 'coreFile'.");
    if (kind == FileKind::not_elf) {
        fail(path +
             " is not an executable. 'program' names the built binary; for a script, name its interpreter and put "
             "the script in 'args'.");
    }
    if (::access(path.c_str(), X_OK) != 0) fail(path + " may not be run. Use 'chmod +x' on it.");
    return kind;
}

FileKind resolve_target(debugger::Target& target) {
    if (!target.directory.empty()) {
        target.directory = fs::absolute(target.directory);
        std::error_code ignored;
        if (!fs::is_directory(target.directory, ignored))
            fail("There is no folder " + target.directory + ". Check 'cwd'.");
    }
    if (!target.core_file.empty()) {
        target.core_file = resolve(target.core_file, target);
        return check_core(target.core_file);
    }
    if (target.program.empty()) fail("There is nothing to debug. Give 'program', 'coreFile' or 'replay'.");
    target.program = resolve_executable(target.program, target);
    return check_program(target.program);
}

backend::FoundDebugger choose_debugger(const LaunchConfig& config, FileKind kind) {
    if (config.debugger_path.empty())
        return backend::find_debugger(config.debugger, kind, search_places(config.target));
    const std::string path = resolve_executable(config.debugger_path, config.target);
    if (!link::read_file(path, 1)) {
        fail(fmt::format("Cannot run the debugger {}: {}. Check 'debuggerPath'.", path, link::why_unreadable(path)));
    }
    return {path, "'debuggerPath' names it"};
}

Connection connect_live(link::EventLoop& loop, LaunchConfig config) {
    const FileKind kind = resolve_target(config.target);
    const backend::FoundDebugger found = choose_debugger(config, kind);
    config.record = resolve(config.record, config.target);
    const bool records = !config.record.empty();
    return {.link = std::make_unique<link::ProcessLink>(loop, found.path, config.debugger_arguments),
            .config = std::move(config),
            .description = fmt::format("Using {}, because {}.", found.path, found.reason),
            .takes_snapshots = records};
}

LaunchConfig recorded_config(const link::Recording& recording, const std::string& path) {
    for (const link::Entry& entry : recording.entries) {
        if (entry.kind != link::Entry::Kind::request) continue;
        const protocol::Request request = protocol::parse_request(entry.text);
        if (is_launch(request.command)) return LaunchConfig::decode(request.arguments());
    }
    throw Error(ErrorId::bad_recording, path + " ends before its launch, so there is nothing to replay.");
}

Connection connect_replay(link::EventLoop& loop, const LaunchConfig& config) {
    if (!config.record.empty()) fail("'record' and 'replay' cannot be used together. Remove one.");
    const std::string path = resolve(config.replay, config.target);
    auto recording = std::make_shared<const link::Recording>(link::load_recording(path));
    // Only the target is taken, and it only ever reaches the replay link: nothing in a recording is run or written to.
    LaunchConfig replayed{.target = recorded_config(*recording, path).target, .ignored_keys = config.ignored_keys};
    auto link = std::make_unique<link::ReplayLink>(loop, recording, link::ReplayLink::Pace::stop_to_stop);
    const link::ReplayLink* const replay = link.get();
    return {.link = std::move(link),
            .config = std::move(replayed),
            .description = fmt::format("Replaying {}. Nothing runs: continue goes to the next recorded stop.{}", path,
                                       recording->cut_short ? " Its last line is cut short, and is left out." : ""),
            .recording = std::move(recording),
            .replay = replay};
}

}  // namespace

Connection connect(link::EventLoop& loop, LaunchConfig config) {
    return config.replay.empty() ? connect_live(loop, std::move(config)) : connect_replay(loop, config);
}

}  // namespace gpudap::dap
