#pragma once

#include <set>
#include <string>
#include <vector>

#include "session/sources/local_files.hpp"
#include "session/sources/source_map.hpp"

namespace gpudap::session {

/// Names each file as the editor does, so that a stop opens the tab that holds the breakpoint and not a second one.
class SourcePaths {
public:
    explicit SourcePaths(LocalFiles& files) : files_(files) {}

    void configure(const std::vector<SourceMap::Rule>& rules, const std::string& workspace);
    /// The editor has named a file in this way.
    void learn(const std::string& editors_path);

    std::string to_editor(const std::string& debugger_path);
    std::string to_debugger(const std::string& editors_path);

private:
    void learn_folders_of(const std::string& path);

    LocalFiles& files_;
    SourceMap map_;
    /// These rules serve an editor on Windows, and yield to the user's.
    SourceMap wsl_map_;
    std::set<std::string> named_files_;
    /// These are all the folders that the editor's files lie in.
    std::set<std::string> folders_;
};

}  // namespace gpudap::session
