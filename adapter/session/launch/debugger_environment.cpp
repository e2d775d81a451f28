#include "session/launch/debugger_environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <string_view>
#include <vector>

#include "base/words.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {
namespace {

constexpr const char* module_path_variable = "PYTHONPATH";

/// These would swap the debugger's own libraries, Python, settings or language for the program's.
bool would_disturb_debugger(std::string_view name) {
    constexpr std::array<std::string_view, 6> families{"LD_", "GLIBC_", "MALLOC_", "PYTHON", "LC_", "XDG_"};
    return is_one_of(name, {"PATH", "SHELL", "HOME", "LANG", "LANGUAGE"}) ||
           std::ranges::any_of(families, [name](std::string_view family) { return name.starts_with(family); });
}

/// The debugger does not start in the target's folder, and its own start-up files may need the adapter's modules.
std::string module_path(const std::string& given, const debugger::Target& target) {
    std::vector<std::string> folders;
    std::istringstream list(given);
    for (std::string folder; std::getline(list, folder, ':');) {
        if (!folder.empty()) folders.push_back(resolve_path(folder, target));
    }
    const char* const inherited = std::getenv(module_path_variable);
    if (inherited != nullptr && *inherited != '\0') folders.emplace_back(inherited);
    return fmt::to_string(fmt::join(folders, ":"));
}

}  // namespace

std::map<std::string, std::string> debugger_environment(const debugger::Target& target) {
    std::map<std::string, std::string> shared;
    for (const auto& [name, value] : target.environment) {
        if (!value) continue;
        if (name == module_path_variable) {
            shared[name] = module_path(*value, target);
        } else if (!would_disturb_debugger(name)) {
            shared[name] = *value;
        }
    }
    return shared;
}

}  // namespace gpudap::session
