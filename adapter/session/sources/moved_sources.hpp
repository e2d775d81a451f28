// A program or a dump that was built elsewhere names sources that are not there. These find them in the workspace.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

namespace gpudap::session {

/// This lists the user's sources in each part of the program that was compiled in a folder which is not there now.
std::set<std::string> sources_built_elsewhere(const std::string& program);

/// The folder is walked once, when the first file is looked for.
class WorkspaceFiles {
public:
    explicit WorkspaceFiles(std::string folder = {}) : folder_(std::move(folder)) {}

    /// This gives the file whose path ends most like `built_at`. Another file of the same name would show the wrong
    /// lines, so its folder's name must match too unless it lies in the workspace's own, and a tie gives none.
    std::optional<std::string> find_moved(const std::string& built_at);
    /// This gives any file of that name, to suggest to the user.
    std::optional<std::string> find_namesake(const std::string& built_at);

private:
    const std::multimap<std::string, std::string>& paths_by_name();

    std::string folder_;
    std::optional<std::multimap<std::string, std::string>> paths_by_name_;
};

}  // namespace gpudap::session
