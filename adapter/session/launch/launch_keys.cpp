#include "session/launch/launch_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "base/nearest_name.hpp"
#include "base/words.hpp"

namespace gpudap::session {
namespace {

/// Our name for a key comes first, and then cppdbg's, Nsight's, cdt-gdb-adapter's, gdb's and Qt Creator's.
using Spellings = std::array<std::string_view, 3>;
constexpr std::array<Spellings, 32> known_keys{{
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
    {"stepIntoToolkit"},
    {"onApiError", "onAPIError"},
    {"gpuSearch"},
    {"gpuProbes"},
    {"stopOnNan"},
    {"secondLook"},
    {"followChildren"},
    {"debugPythonKernels"},
    {"launchBlocking"},
    {"record", "logFile"},
    {"replay"},
    {"sanitizer"},
}};

bool is_editors_key(std::string_view key) {
    return is_one_of(
        key, {"name", "type", "request", "preLaunchTask", "postDebugTask", "presentation", "debugServer", "linux",
              "osx", "windows", "internalConsoleOptions", "serverReadyAction", "suppressMultipleSessionWarning"});
}

/// Editors' own keys need no warning, and nor do other adapters' keys that ask only for what we do anyway.
bool needs_no_answer(std::string_view key) {
    return key.starts_with("__") || is_editors_key(key) ||
           is_one_of(key, {"MIMode", "targetArchitecture", "showDisplayString", "avoidWindowsConsoleRedirection",
                           "label", "adapter", "gdb_path", "gdb_args"});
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

/// The block for the system that the adapter runs on comes first, and then the keys around it.
std::array<json::Field, 2> blocks_of(const json::Field& layer) {
    return {layer["linux"], layer};
}

std::string describe_unknown(const std::string& key) {
    std::vector<std::string> names;
    for (const Spellings& spellings : known_keys) names.insert(names.end(), spellings.begin(), spellings.end());
    const std::string nearest = nearest_name(key, names);
    return fmt::format("The launch key '{}' is not supported, and has no effect.{}", key,
                       nearest.empty() ? "" : fmt::format(" The nearest known one is '{}'.", nearest));
}

}  // namespace

std::vector<json::Field> LaunchKeys::all(std::string_view key) const {
    std::vector<json::Field> found;
    for (const json::Field& layer : layers_) {
        // As in VS Code, a key in the block replaces the one outside it, even if its values would add up.
        const std::size_t found_before = found.size();
        for (const json::Field& block : blocks_of(layer)) {
            if (found.size() > found_before) break;
            for (const std::string_view name : *spellings_of(key)) {
                if (!name.empty() && block[name].present()) found.push_back(block[name]);
            }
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
    std::vector<json::Field> blocks;
    for (const json::Field& layer : layers_) std::ranges::copy(blocks_of(layer), std::back_inserter(blocks));
    for (const json::Field& layer : blocks) {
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
