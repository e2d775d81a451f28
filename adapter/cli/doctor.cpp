#include "cli/doctor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "backend/checkup/checkup.hpp"
#include "backend/gpu_code.hpp"
#include "cli/exit_code.hpp"
#include "cli/printable.hpp"
#include "json/text.hpp"
#include "session/launch/connection.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::cli {
namespace {

namespace fs = std::filesystem;
using backend::Check;
using backend::Checks;

/// A file of the same name under the current folder, if one turns up soon.
std::optional<std::string> find_namesake(const std::string& path) {
    constexpr int most_entries_seen = 50'000;
    std::error_code error;
    int seen = 0;
    for (fs::recursive_directory_iterator
             entry(fs::current_path(), fs::directory_options::skip_permission_denied, error),
         end;
         !error && entry != end && ++seen < most_entries_seen; entry.increment(error)) {
        if (entry->path().filename() == fs::path(path).filename()) return entry->path();
    }
    return std::nullopt;
}

Check check_source_paths(const std::set<std::string>& sources, const session::LaunchConfig& config) {
    session::SourceMap map;
    for (const session::SourceMap::Rule& rule : config.source_map) map.add(rule);
    for (const std::string& source : sources) {
        if (read_file(map.to_editor(source).value_or(source), 0)) continue;
        const std::optional<std::string> here = find_namesake(source);
        return {"sources", Check::Level::warning, "The program was built from " + source + ", which is not there now.",
                here ? "If that is " + *here + ", add " + spell_rule(session::rule_between(source, *here)) +
                           " to the launch."
                     : "Say where it is with the launch key 'sourceMap'."};
    }
    return {"sources", Check::Level::fine, "They are where the program says."};
}

/// The host's debug information names every source, even one whose kernels have none.
Checks check_sources(const backend::Patient& patient, const backend::DebuggerProbe& probe,
                     const session::LaunchConfig& config) {
    const std::vector<backend::CodeUnit> units = backend::read_gpu_code(patient.program);
    std::set<std::string> own;
    std::set<std::string> without_detail;
    for (const std::string& source : probe.sources) {
        const bool is_compiled =
            source.ends_with(".cu") || source.ends_with(".hip") || source.ends_with(".cpp") || source.ends_with(".cc");
        // The compiler's own files are gone, as they should be.
        if (is_compiled && source.find("tmpxft_") == std::string::npos && !source.starts_with("/usr/"))
            own.insert(source);
        if (own.contains(source) && source.ends_with(".cu") && detail_for(units, source) == backend::DebugDetail::none)
            without_detail.insert(source);
    }
    Checks checks;
    if (!without_detail.empty() && detail_for(units, "") != backend::DebugDetail::none)
        checks.push_back({"GPU code", Check::Level::warning,
                          fmt::format("Built without -G: {}.", fmt::join(without_detail, ", ")),
                          std::string(backend::cuda_debug_flags)});
    if (!own.empty()) checks.push_back(check_source_paths(own, config));
    return checks;
}

Checks check_launch(const backend::Patient& patient, const session::LaunchConfig& config) {
    backend::FoundDebugger found;
    try {
        found = session::choose_debugger(config, patient.kind);
    } catch (const Error& error) {
        return {{"launch", Check::Level::problem, "A launch would find no debugger.", error.what()}};
    }
    const backend::DebuggerProbe probe =
        backend::probe_debugger(found.path, patient.kind == backend::FileKind::python ? "" : patient.program);
    Check choice{"launch", Check::Level::fine, fmt::format("It would use {}, because {}.", found.path, found.reason)};
    const bool is_blind = (patient.kind == backend::FileKind::cuda_program && !probe.sees_cuda) ||
                          (patient.kind == backend::FileKind::hip_program && !probe.sees_rocm);
    if (!probe.failure.empty() || is_blind) {
        choice.level = Check::Level::problem;
        choice.finding +=
            probe.failure.empty() ? " That cannot stop in this program's kernels." : " That " + probe.failure;
        choice.fix =
            "Install the GPU's debugger, and see that 'debugger' and 'debuggerPath' name no other, in the launch or in "
            "GPU_DAP_CONFIG.";
    }
    Checks checks = check_sources(patient, probe, config);
    checks.push_back(choice);
    return checks;
}

Checks examine_machine(const DoctorOptions& options) {
    json::Json keys = {{"program", options.program}};
    if (!options.debugger_path.empty()) keys["debuggerPath"] = options.debugger_path;
    const session::LaunchConfig config =
        session::apply_defaults(session::LaunchConfig::decode({&keys, "arguments"}), std::nullopt);
    backend::Patient patient{.places = session::search_places(config.target)};
    if (!config.debugger_path.empty())
        patient.debugger_path = session::resolve_executable(config.debugger_path, config.target);
    if (!options.program.empty()) {
        patient.program = session::resolve_executable(options.program, config.target);
        if (!read_file(patient.program, 0))
            throw Error(ErrorId::invalid_request,
                        fmt::format("Cannot open {}: {}.", patient.program, why_unreadable(patient.program)));
        const bool is_python = patient.program.ends_with(".py") || backend::is_python(patient.program);
        patient.kind = is_python ? backend::FileKind::python : backend::inspect_file(patient.program);
        if (patient.kind == backend::FileKind::not_elf || is_core(patient.kind))
            throw Error(ErrorId::invalid_request,
                        patient.program + " is not a program or a library. Name the built binary.");
    }
    Checks checks = backend::check_host(patient);
    std::ranges::move(backend::check_cuda(patient), std::back_inserter(checks));
    std::ranges::move(backend::check_rocm(patient), std::back_inserter(checks));
    if (!options.program.empty()) std::ranges::move(check_launch(patient, config), std::back_inserter(checks));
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
    std::cout << (options.json ? json::serialize(report) + "\n" : text);
    return std::ranges::count(checks, Check::Level::problem, &Check::level) > 0 ? exit_failure : exit_success;
}

}  // namespace gpudap::cli
