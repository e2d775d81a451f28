#include "session/sources/source_map.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "json/text.hpp"

namespace gpudap::session {
namespace {

bool has_drive(std::string_view path) {
    return path.size() >= 2 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 && path[1] == ':' &&
           (path.size() == 2 || path[2] == '\\' || path[2] == '/');
}

bool is_windows_path(std::string_view path) {
    return has_drive(path) || path.starts_with(R"(\\)");
}

/// Gives the form in which Windows paths are compared.
std::string folded(std::string_view path) {
    std::string text;
    for (const unsigned char c : path) text += c == '\\' ? '/' : static_cast<char>(std::tolower(c));
    return text;
}

std::string_view without_last_slashes(std::string_view folder) {
    return folder.substr(0, folder.find_last_not_of(is_windows_path(folder) ? "/\\" : "/") + 1);
}

std::string normal(const std::string& path) {
    return is_windows_path(path) ? path : std::filesystem::path(path).lexically_normal().string();
}

}  // namespace

std::optional<std::string> move_path(std::string_view path, std::string_view from, std::string_view to) {
    const bool from_windows = is_windows_path(from);
    from = without_last_slashes(from);
    if (from_windows ? !folded(path).starts_with(folded(from)) : !path.starts_with(from)) return std::nullopt;
    std::string rest(path.substr(from.size()));
    if (from_windows) std::ranges::replace(rest, '\\', '/');
    if (!rest.empty() && rest[0] != '/') return std::nullopt;
    if (is_windows_path(to) && to.find('/') == std::string_view::npos) std::ranges::replace(rest, '/', '\\');
    return std::string(without_last_slashes(to)) + rest;
}

void SourceMap::add(Rule rule) {
    rule = {normal(rule.built_at), normal(rule.here)};
    if (std::ranges::count(rules_, rule) == 0) rules_.push_back(std::move(rule));
}

std::optional<std::string> SourceMap::apply(const std::string& path, std::string Rule::* from,
                                            std::string Rule::* to) const {
    const std::string subject = normal(path);
    std::optional<std::string> best;
    std::size_t longest = 0;
    for (const Rule& rule : rules_) {
        std::optional<std::string> moved = move_path(subject, rule.*from, rule.*to);
        if (!moved || (rule.*from).size() <= longest) continue;
        longest = (rule.*from).size();
        best = std::move(moved);
    }
    return best;
}

std::optional<SourceMap::Rule> wsl_rule_for(std::string_view path) {
    const std::string text = folded(path);
    if (has_drive(path)) return SourceMap::Rule{"/mnt/" + text.substr(0, 1), std::string(path.substr(0, 3))};
    for (const std::string_view server : {"//wsl$/", "//wsl.localhost/"}) {
        if (is_windows_path(path) && text.starts_with(server))
            return SourceMap::Rule{"/", std::string(path.substr(0, text.find('/', server.size())))};
    }
    return std::nullopt;
}

std::string wsl_path(const std::string& path) {
    const std::optional<SourceMap::Rule> rule = wsl_rule_for(path);
    return rule ? move_path(path, rule->here, rule->built_at).value_or(path) : path;
}

SourceMap::Rule rule_between(const std::string& built_at, const std::string& here) {
    std::filesystem::path from = normal(built_at);
    std::filesystem::path to = normal(wsl_path(here));
    // A rule for the root would move the system's headers too.
    while (from.filename() == to.filename() && from.parent_path().has_relative_path() &&
           to.parent_path().has_relative_path()) {
        from = from.parent_path();
        to = to.parent_path();
    }
    return {from, to};
}

std::string spell_rule(const SourceMap::Rule& rule) {
    return R"("sourceMap": )" + json::serialize({{rule.built_at, rule.here}});
}

}  // namespace gpudap::session
