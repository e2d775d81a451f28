#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace gpudap::session {

/// A variable with no value is removed.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// Reads lines of NAME=VALUE and `unset NAME`, as docs/configuration.md describes them. The Error for a bad line names
/// the file and the line, but shows nothing of its text.
EnvironmentChanges parse_env_file(std::string_view content, const std::string& name);

}  // namespace gpudap::session
