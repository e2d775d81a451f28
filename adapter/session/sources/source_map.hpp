#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::session {

/// Turns the paths that a program was built with into the editor's, and back, without looking at any file.
class SourceMap {
public:
    struct Rule {
        std::string built_at;
        std::string here;

        bool operator==(const Rule&) const = default;
    };

    void add(Rule rule);
    const std::vector<Rule>& rules() const { return rules_; }

    /// The rule with the longest folder wins, and of equal ones the first. There is no result if no rule applies.
    std::optional<std::string> to_editor(const std::string& path) const {
        return apply(path, &Rule::built_at, &Rule::here);
    }
    std::optional<std::string> to_debugger(const std::string& path) const {
        return apply(path, &Rule::here, &Rule::built_at);
    }

private:
    std::optional<std::string> apply(const std::string& path, std::string Rule::* from, std::string Rule::* to) const;

    std::vector<Rule> rules_;
};

/// Changes the folder `from` in `path` to `to`, if the path lies in that folder. A Windows folder matches in any case
/// and with either slash.
std::optional<std::string> move_path(std::string_view path, std::string_view from, std::string_view to);

/// Finds the widest rule that leads from one path of a file to the other.
SourceMap::Rule rule_between(const std::string& built_at, const std::string& here);
/// Spells a rule as a launch configuration has it.
std::string spell_rule(const SourceMap::Rule& rule);

/// Gives the rule by which WSL reaches a Windows path's drive or its `\\wsl$` share.
std::optional<SourceMap::Rule> wsl_rule_for(std::string_view path);
/// Gives the path as WSL has it. Any but a Windows path stays as it is.
std::string wsl_path(const std::string& path);

}  // namespace gpudap::session
