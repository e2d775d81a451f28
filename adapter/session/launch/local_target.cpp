#include "session/launch/local_target.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "backend/registry.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/words.hpp"
#include "os/process_tree.hpp"
#include "session/launch/dump_files.hpp"
#include "session/sources/source_map.hpp"

namespace gpudap::session {
namespace {

using backend::FileKind;
using FileType = FileKind::Type;

[[noreturn]] void fail(const std::string& message) {
    throw Error(ErrorId::launch_failed, message);
}

[[noreturn]] void fail_to_open(const std::string& path, std::string_view key) {
    fail(fmt::format("Cannot open {}: {}. Check '{}'.", path, why_unreadable(path), key));
}

FileKind inspect(const std::string& path, std::string_view key, const debugger::Target& target) {
    if (!read_file(path, 1)) fail_to_open(path, key);
    return backend::inspect_with_libraries({path, loader_settings(target)});
}

FileKind resolve_cores(debugger::Target& target) {
    FileKind gpu_core;
    for (const std::string& given : {std::exchange(target.core_file, {}), std::exchange(target.host_core_file, {})}) {
        if (given.empty()) continue;
        const std::string path = resolve_path(given, target);
        const FileKind kind = inspect(path, "coreFile", target);
        if (!kind.is_core())
            fail(path + " is not a core dump. If it is compressed, and not with gzip, unpack it first.");
        const bool is_gpus = kind.type == FileType::gpu_core;
        if (is_gpus) {
            const std::string_view why_unusable = kind.vendor->files().why_gpu_core_is_unusable;
            if (!why_unusable.empty()) fail(fmt::format("{} {}", path, why_unusable));
            require_finished_dump(path, kind.vendor->files().how_to_finish_gpu_core);
            gpu_core = kind;
        }
        if (!std::exchange(is_gpus ? target.core_file : target.host_core_file, path).empty())
            fail(
                "'coreFile' names two dumps of one kind. It takes one of the host's, one of the GPU's, or one of "
                "each.");
    }
    if (target.host_core_file.empty()) return gpu_core;
    if (target.program.empty())
        fail(target.host_core_file + " is a host core dump, which holds no symbols. Name its executable in 'program'.");
    target.program = resolve_executable(target.program, target);
    const FileKind program = inspect(target.program, "program", target);
    return target.core_file.empty() ? backend::host_core_of(program) : gpu_core;
}

FileKind resolve_running(debugger::Target& target) {
    FileKind kind{FileType::program};
    if (!target.program.empty()) {
        target.program = resolve_executable(target.program, target);
        kind = inspect(target.program, "program", target);
    }
    // A server's program loads the libraries of another machine, and a GPU debugger may need a server of its own.
    if (!target.remote.empty() && kind.is_through_library) return {FileType::program};
    if (!target.remote.empty() || !target.process) return kind;
    const int process = *target.process;
    if (!os::status_of(process).alive) fail(fmt::format("There is no process {}. Check 'pid'.", process));
    if (process == ::getpid()) fail(fmt::format("Process {} is the adapter itself. Check 'pid'.", process));
    // The process knows its own executable, and that of a Python program is not its script.
    if (kind.type == FileType::not_elf) target.program.clear();
    return backend::inspect_process(process);
}

void put_first(debugger::Target& target, std::string program) {
    target.arguments.insert(target.arguments.begin(), {std::exchange(target.program, std::move(program))});
}

/// The debugger starts only binaries. `env` would take a script with '=' in its path for one more variable.
void run_through_binary(debugger::Target& target) {
    if (target.program.find('=') == std::string::npos) {
        put_first(target, "/usr/bin/env");
    } else {
        for (const char* const word : {"-n0", "/usr/bin/nice"}) put_first(target, word);
    }
}

bool is_launcher(const std::string& program) {
    return is_one_of(
        std::filesystem::path(program).filename().string(),
        {"sh",   "bash",   "dash",   "zsh",     "env",    "nice",    "nohup", "stdbuf", "taskset", "numactl",
         "chrt", "ionice", "setsid", "setarch", "mpirun", "mpiexec", "srun",  "uv",     "pixi",    "micromamba"});
}

FileKind resolve_python(debugger::Target& target) {
    if (target.program.ends_with(".py")) {
        const std::optional<std::string> python = backend::find_on_path("python3", search_places(target));
        if (!python)
            fail("There is no python3 on PATH. Name the interpreter in 'program', and put the script in 'args'.");
        put_first(target, *python);
    }
    // The interpreter may be a script that runs the real one, as pyenv's is.
    if (backend::inspect_file(target.program).type == FileType::not_elf) run_through_binary(target);
    backend::keep_kernel_sources(target.environment);
    return {FileType::python};
}

FileKind resolve_program(debugger::Target& target) {
    target.program = resolve_executable(target.program, target);
    const FileKind kind = inspect(target.program, "program", target);
    if (kind.is_core()) fail(target.program + " is a core dump. Name it in 'coreFile'.");
    if (backend::is_python(target.program)) return resolve_python(target);
    const bool needs_interpreter = kind.type == FileType::not_elf && !target.ignores_breakpoints;
    if (needs_interpreter && read_file(target.program, 2) != "#!") {
        fail(target.program +
             " is not an executable. 'program' names the built binary, a Python script, or a script that begins with "
             "'#!'; for another, name its interpreter and put the script in 'args'.");
    }
    if (::access(target.program.c_str(), X_OK) != 0) fail(target.program + " may not be run. Use 'chmod +x' on it.");
    if (needs_interpreter) run_through_binary(target);
    if (kind.vendor != nullptr || !is_launcher(target.program)) return kind;
    backend::keep_kernel_sources(target.environment);
    return {FileType::launcher};
}

}  // namespace

backend::SearchPlaces search_places(const debugger::Target& target) {
    const auto look_up = [environment = target.environment](const std::string& name) -> std::optional<std::string> {
        if (const auto set = environment.find(name); set != environment.end()) return set->second;
        const char* const inherited = std::getenv(name.c_str());
        return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
    };
    return {.variable = [look_up](const std::string& name) { return look_up(name).value_or(""); },
            .is_set = [look_up](const std::string& name) { return look_up(name).has_value(); }};
}

backend::LoaderSettings loader_settings(const debugger::Target& target) {
    const backend::SearchPlaces places = search_places(target);
    return {places.variable("LD_LIBRARY_PATH"), places.variable("LD_PRELOAD"), resolve_path(".", target)};
}

std::string resolve_path(const std::string& path, const debugger::Target& target) {
    if (path.empty()) return path;
    const std::filesystem::path folder = target.through_pipe ? "" : wsl_path(target.directory);
    return std::filesystem::absolute(folder / wsl_path(path));
}

std::string resolve_executable(const std::string& name, const debugger::Target& target) {
    std::string path = resolve_path(name, target);
    std::error_code ignored;
    if (wsl_path(name).find('/') != std::string::npos || std::filesystem::is_regular_file(path, ignored)) return path;
    return backend::find_on_path(name, search_places(target)).value_or(path);
}

std::string resolve_tool(const std::string& name, std::string_view key, const debugger::Target& target) {
    if (name.empty() || wsl_path(name).find('/') != std::string::npos) return resolve_path(name, target);
    if (const std::optional<std::string> path = backend::find_on_path(name, search_places(target))) return *path;
    fail(fmt::format("There is no {0} on PATH. For one in the working folder, write ./{0} in '{1}'.", name, key));
}

std::string read_named_file(const std::string& path, std::string_view key) {
    constexpr std::size_t largest_bytes = std::size_t{4} << 20;
    std::optional<std::string> content = read_file(path, largest_bytes + 1);
    if (!content) fail_to_open(path, key);
    if (content->size() > largest_bytes) fail(fmt::format("{} is larger than 4 MiB. Check '{}'.", path, key));
    return std::move(*content);
}

FileKind resolve_target(debugger::Target& target) {
    if (!target.directory.empty()) {
        target.directory = std::filesystem::absolute(wsl_path(target.directory));
        std::error_code ignored;
        if (!std::filesystem::is_directory(target.directory, ignored))
            fail("There is no folder " + target.directory + ". Check 'cwd'.");
    }
    if (target.is_core_dump()) return resolve_cores(target);
    return target.is_started_by_us() ? resolve_program(target) : resolve_running(target);
}

}  // namespace gpudap::session
