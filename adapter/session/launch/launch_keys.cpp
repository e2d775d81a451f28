#include "session/launch/launch_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <set>

#include "base/words.hpp"

namespace gpudap::session {
namespace {

/// Our name for a key comes first, and then cppdbg's, Nsight's, cdt-gdb-adapter's, gdb's and Qt Creator's.
using Spellings = std::array<std::string_view, 3>;
constexpr std::array<Spellings, 25> known_keys{{
    {"program"},
    {"args", "arguments"},
    {"cwd"},
    {"env", "environment"},
    {"envFile"},
    {"stopOnEntry", "stopAtEntry", "stopAtBeginningOfMainSubprogram"},
    {"noDebug"},
    {"console", "externalConsole"},
    {"debugger"},
    {"debuggerPath", "miDebuggerPath", "gdb"},
    {"debuggerArgs", "miDebuggerArgs"},
    {"setupCommands", "initCommands", "preRunCommands"},
    {"sourceMap", "sourceFileMap"},
    {"sysroot"},
    {"additionalSOLibSearchPath"},
    {"coreFile", "coreDumpPath"},
    {"pid", "processId"},
    {"remote", "miDebuggerServerAddress", "target"},
    {"pipeTransport"},
    {"breakOnLaunch"},
    {"onApiError", "onAPIError"},
    {"gpuSearch"},
    {"record", "logFile"},
    {"replay"},
    {"sanitizer"},
}};

/// Editors' own keys need no warning, and nor do other adapters' keys that ask only for what we do anyway.
bool needs_no_answer(std::string_view key) {
    return key.starts_with("__") || is_one_of(key, {"name",
                                                    "type",
                                                    "request",
                                                    "preLaunchTask",
                                                    "postDebugTask",
                                                    "presentation",
                                                    "debugServer",
                                                    "linux",
                                                    "osx",
                                                    "windows",
                                                    "internalConsoleOptions",
                                                    "serverReadyAction",
                                                    "suppressMultipleSessionWarning",
                                                    "MIMode",
                                                    "targetArchitecture",
                                                    "showDisplayString",
                                                    "avoidWindowsConsoleRedirection",
                                                    "label",
                                                    "adapter",
                                                    "gdb_path",
                                                    "gdb_args"});
}

/// Whether every value given for this key takes effect, and not only the first.
bool adds_up(std::string_view our_name) {
    return is_one_of(our_name, {"env", "setupCommands", "sourceMap"});
}

const Spellings* spellings_of(std::string_view name) {
    const auto* const found =
        std::ranges::find_if(known_keys, [name](const Spellings& each) { return std::ranges::count(each, name) > 0; });
    return found != known_keys.end() && !name.empty() ? found : nullptr;
}

/// Gives the Levenshtein distance, ignoring case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[column - 1]));
            diagonal =
                std::exchange(row[column], std::min({row[column] + 1, row[column - 1] + 1, diagonal + (same ? 0 : 1)}));
        }
    }
    return row.back();
}

std::string describe_unknown(const std::string& key) {
    std::string_view nearest;
    std::size_t least = std::string::npos;
    for (const Spellings& spellings : known_keys) {
        for (const std::string_view name : spellings) {
            const std::size_t distance = name.empty() ? std::string::npos : edit_distance(key, name);
            if (distance < least) nearest = name;
            least = std::min(least, distance);
        }
    }
    return fmt::format("The launch key '{}' is not supported, and has no effect. The nearest known one is '{}'.", key,
                       nearest);
}

}  // namespace

std::vector<json::Field> LaunchKeys::all(std::string_view key) const {
    std::vector<json::Field> found;
    for (const json::Field& layer : layers_) {
        for (const std::string_view name : *spellings_of(key)) {
            if (!name.empty() && layer[name].present()) found.push_back(layer[name]);
        }
    }
    return found;
}

json::Field LaunchKeys::operator[](std::string_view key) const {
    const std::vector<json::Field> found = all(key);
    return found.empty() ? layers_.front()[key] : found.front();
}

std::vector<std::string> LaunchKeys::warnings() const {
    std::vector<std::string> sentences;
    std::set<std::string> seen;
    for (const json::Field& layer : layers_) {
        for (const std::string& key : layer.keys()) {
            if (needs_no_answer(key) || !seen.insert(key).second) continue;
            const Spellings* const spellings = spellings_of(key);
            if (spellings == nullptr) {
                sentences.push_back(describe_unknown(key));
                continue;
            }
            const auto* const winner =
                std::ranges::find_if(*spellings, [&](std::string_view name) { return layer[name].present(); });
            if (layer[key].present() && *winner != key && !adds_up(spellings->front()))
                sentences.push_back(
                    fmt::format("The launch key '{}' has no effect, because '{}' is given too.", key, *winner));
        }
    }
    return sentences;
}

bool is_spelled(const json::Field& field, std::string_view name) {
    return field.path().ends_with("." + std::string(name));
}

}  // namespace gpudap::session
