#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gpudap::session {

/// Reads lines of NAME=VALUE, as docs/configuration.md describes them. The Error for a bad line names the file and the
/// line, but shows nothing of its text.
std::map<std::string, std::string> parse_env_file(std::string_view content, const std::string& name);

}  // namespace gpudap::session
