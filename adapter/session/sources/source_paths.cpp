#include "session/sources/source_paths.hpp"

#include <algorithm>
#include <filesystem>

namespace gpudap::session {

void SourcePaths::configure(const std::vector<SourceMap::Rule>& rules, const std::string& workspace) {
    map_ = {};
    for (const SourceMap::Rule& rule : rules) map_.add(rule);
    learn_folders_of(workspace + "/");
}

void SourcePaths::learn(const std::string& editors_path) {
    if (const std::optional<SourceMap::Rule> rule = wsl_rule_for(editors_path)) wsl_map_.add(*rule);
    named_files_.insert(editors_path);
    learn_folders_of(editors_path);
}

void SourcePaths::learn_folders_of(const std::string& path) {
    if (!path.starts_with('/')) return;
    for (std::size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1))
        folders_.insert(path.substr(0, end));
}

std::string SourcePaths::to_editor(const std::string& debugger_path) {
    std::string path = map_.to_editor(debugger_path).value_or(debugger_path);
    path = wsl_map_.to_editor(path).value_or(path);
    if (path == debugger_path) {
        if (const std::string& moved = files_.moved_source(path); !moved.empty()) path = moved;
    }
    if (named_files_.contains(path)) return path;
    if (!path.starts_with('/')) {
        const auto is_same = [&path](const std::string& named) { return move_path(path, named, named) == named; };
        const auto named = std::ranges::find_if(named_files_, is_same);
        return named != named_files_.end() ? *named : path;
    }

    const std::string real = files_.real_path(path);
    for (const std::string& named : named_files_) {
        if (files_.real_path(named) == real) return named;
    }
    SourceMap links;
    for (const std::string& folder : folders_) {
        if (files_.real_path(folder) != folder) links.add({files_.real_path(folder), folder});
    }
    return links.to_editor(real).value_or(path);
}

std::string SourcePaths::to_debugger(const std::string& editors_path) {
    if (std::optional<std::string> mapped = map_.to_debugger(editors_path)) return *mapped;
    const std::string path = wsl_path(editors_path);
    const std::string real = files_.real_path(path);
    SourceMap resolved;
    for (const SourceMap::Rule& rule : map_.rules())
        resolved.add({rule.built_at, files_.real_path(wsl_path(rule.here))});
    if (std::optional<std::string> mapped = resolved.to_debugger(real)) return *mapped;
    if (const std::string& built_at = files_.path_at_build(path); !built_at.empty()) return built_at;
    // The debugger follows links itself, but only among files of one name.
    return std::filesystem::path(real).filename() == std::filesystem::path(path).filename() ? path : real;
}

}  // namespace gpudap::session
