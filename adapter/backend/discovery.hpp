// These functions choose a debugger, and find it on this machine.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/file_kind.hpp"

namespace gpudap::backend {

/// The launch key `debugger` has this value, or a debugger's name.
inline constexpr std::string_view automatic_debugger = "auto";

struct SearchPlaces {
    /// Gives an environment variable's value, or an empty string.
    std::function<std::string(const std::string&)> variable;
    /// The usual install folders lie under this one.
    std::string root = "/";
    /// Tells a variable that is empty from one that is missing.
    std::function<bool(const std::string&)> is_set = [](const std::string&) { return false; };
};

struct FoundDebugger {
    std::string path;
    /// The reason ends the sentence "Using PATH, because ".
    std::string reason;
};

/// Lists the names that the launch key `debugger` takes, with plain gdb's last.
std::vector<std::string> debugger_choices();
/// Lists the names to look for on a machine that we cannot see, best first.
std::vector<std::string> debugger_names(std::string_view choice);
/// Lists the folders to add to PATH there, since a shell that is not a login shell has seldom been told of them.
std::vector<std::string> usual_debugger_folders();

/// If there is no such debugger, the Error says where it was looked for and what to do.
FoundDebugger find_debugger(std::string_view choice, FileKind target, const SearchPlaces& places);
/// These throw that Error for one debugger. `alternative` is added to the message.
FoundDebugger require_gdb(const std::string& reason, const SearchPlaces& places);
FoundDebugger require_debugger(const Vendor& vendor, const std::string& reason, const SearchPlaces& places,
                               std::string_view alternative = {});

bool is_executable(const std::string& path);
std::optional<std::string> find_on_path(const std::string& name, const SearchPlaces& places);
/// Expands a shell pattern under the root. The newest version comes first, so 12.10 comes before 12.9.
std::vector<std::string> find_installed(const std::string& pattern, const SearchPlaces& places);

}  // namespace gpudap::backend
