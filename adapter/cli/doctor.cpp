#include "cli/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>

#include "backend/checks.hpp"
#include "cli/exit_code.hpp"
#include "cli/printable.hpp"
#include "session/launch/connection.hpp"
#include "session/launch/local_target.hpp"
#include "session/sources/moved_sources.hpp"

namespace gpudap::cli {
namespace {

namespace fs = std::filesystem;
using backend::Check;
using backend::Checks;
using FileType = backend::FileKind::Type;

Check check_source_paths(const std::set<std::string>& sources, const session::LaunchConfig& config) {
    session::SourceMap map;
    for (const session::SourceMap::Rule& rule : config.source_map) map.add(rule);
    const std::string& cwd = config.target.directory;
    session::WorkspaceFiles workspace(cwd.empty() ? fs::current_path().string() : cwd);
    bool have_moved = false;
    for (const std::string& source : sources) {
        const std::optional<std::string> mapped = map.to_editor(source);
        if (read_file(mapped.value_or(source), 0)) continue;
        have_moved = !mapped && !cwd.empty() && workspace.find_moved(source);
        if (have_moved) continue;
        const std::optional<std::string> here = workspace.find_namesake(source);
        return {"sources", Check::Level::warning, "The program was built from " + source + ", which is not there now.",
                here ? "If that is " + *here + ", add " + spell_rule(session::rule_between(source, *here)) +
                           " to the launch."
                     : "Say where it is with the launch key 'sourceMap'."};
    }
    return {"sources", Check::Level::fine,
            have_moved ? "The program was built elsewhere, and they are found under " + cwd + "."
                       : "They are where the program says."};
}

Checks check_sources(const backend::CheckSubject& subject, const backend::DebuggerProbe& probe,
                     const session::LaunchConfig& config) {
    std::set<std::string> own;
    std::ranges::copy_if(probe.sources, std::inserter(own, own.end()), backend::is_users_translation_unit);
    Checks checks = backend::check_gpu_sources(subject.program.path(), own);
    if (!own.empty()) checks.push_back(check_source_paths(own, config));
    return checks;
}

Checks check_launch(const backend::CheckSubject& subject, const session::LaunchConfig& config) {
    backend::FoundDebugger found;
    try {
        found = session::choose_debugger(config, subject.kind);
    } catch (const Error& error) {
        return {{"launch", Check::Level::problem, "A launch would find no debugger.", error.what()}};
    }
    const backend::DebuggerProbe probe =
        backend::probe_debugger(found.path, subject.kind.type == FileType::python ? "" : subject.program.path());
    Check choice{"launch", Check::Level::fine, fmt::format("It would use {}, because {}.", found.path, found.reason)};
    const bool is_blind = subject.kind.vendor != nullptr && !probe.vendors.contains(subject.kind.vendor);
    if (!probe.failure.empty() || is_blind) {
        choice.level = Check::Level::problem;
        choice.finding +=
            probe.failure.empty() ? " That cannot stop in this program's kernels." : " That " + probe.failure;
        choice.fix =
            "Install the GPU's debugger, and see that 'debugger' and 'debuggerPath' name no other, in the launch or in "
            "GPU_DAP_CONFIG.";
    } else if (probe.vendors.empty()) {
        choice.level = Check::Level::warning;
        choice.finding += " That cannot stop in any kernel.";
        choice.fix = "If the program runs kernels, install the GPU's debugger, and name it in 'debugger'.";
    }
    Checks checks = check_sources(subject, probe, config);
    checks.push_back(choice);
    return checks;
}

Checks examine_machine(const DoctorOptions& options) {
    json::Json keys = {{"program", options.program}};
    if (!options.debugger_path.empty()) keys["debuggerPath"] = options.debugger_path;
    const session::LaunchConfig config =
        session::apply_defaults(session::LaunchConfig::decode({&keys, "arguments"}), std::nullopt);
    backend::CheckSubject subject{.places = session::search_places(config.target)};
    if (!config.debugger_path.empty())
        subject.debugger_path = session::resolve_tool(config.debugger_path, "debuggerPath", config.target);
    if (!options.program.empty()) {
        const std::string path = session::resolve_executable(options.program, config.target);
        if (!read_file(path, 0))
            throw Error(ErrorId::invalid_request, fmt::format("Cannot open {}: {}.", path, why_unreadable(path)));
        subject.program = {path, session::loader_settings(config.target)};
        subject.kind = backend::is_python(path) ? backend::FileKind{FileType::python}
                                                : backend::inspect_with_libraries(subject.program);
        if (subject.kind.type == FileType::not_elf || subject.kind.is_core())
            throw Error(ErrorId::invalid_request, path + " is not a program or a library. Name the built binary.");
    }
    Checks checks = backend::check_machine(subject);
    const bool names_debugger = config.debugger != backend::automatic_debugger || !config.debugger_path.empty();
    if (!options.program.empty() || names_debugger)
        std::ranges::move(check_launch(subject, config), std::back_inserter(checks));
    return checks;
}

}  // namespace

int doctor(const DoctorOptions& options) {
    constexpr std::array<const char*, 3> levels{"ok", "warning", "problem"};
    const Checks checks = examine_machine(options);
    json::Json report = {{"format", "gpu-dap-doctor"}, {"version", 1}};
    std::string text;
    for (const Check& check : checks) {
        const char* const level = levels.at(static_cast<std::size_t>(check.level));
        report["checks"].push_back(
            {{"topic", check.topic}, {"level", level}, {"finding", check.finding}, {"fix", check.fix}});
        text += fmt::format("{:8} {}: {}\n", level, check.topic, printable(check.finding));
        if (!check.fix.empty()) text += fmt::format("{:8} Fix: {}\n", "", printable(check.fix));
    }
    std::cout << (options.json ? printable_json(report) : text);
    return std::ranges::count(checks, Check::Level::problem, &Check::level) > 0 ? exit_failure : exit_success;
}

}  // namespace gpudap::cli
