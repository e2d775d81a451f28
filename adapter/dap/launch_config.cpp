#include "dap/launch_config.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "dap/shell_words.hpp"

namespace gpudap::dap {
namespace {

using protocol::Field;
using protocol::Json;
using Environment = std::map<std::string, std::optional<std::string>>;

constexpr std::array<std::string_view, 11> our_keys{"program",     "args",     "cwd",          "env",
                                                    "stopOnEntry", "debugger", "debuggerPath", "debuggerArgs",
                                                    "coreFile",    "record",   "replay"};
/// Editors put these in every configuration for their own use.
constexpr std::array<std::string_view, 12> editor_keys{
    "name",        "type",  "request", "preLaunchTask",          "postDebugTask",     "presentation",
    "debugServer", "linux", "osx",     "internalConsoleOptions", "serverReadyAction", "windows"};

bool is_ours(std::string_view key) {
    return std::ranges::find(our_keys, key) != our_keys.end();
}

bool is_editors(std::string_view key) {
    return key.starts_with("__") || std::ranges::find(editor_keys, key) != editor_keys.end();
}

std::string read_text(const Field& field) {
    std::string text = field.string();
    if (text.find('\0') != std::string::npos) field.reject("a string with no NUL in it");
    return text;
}

std::string read_optional_text(const Field& field) {
    return field.present() ? read_text(field) : std::string();
}

std::vector<debugger::ProgramArgument> read_words(const Field& field) {
    if (field.is_string()) {
        if (auto words = split_shell_words(read_text(field))) return std::move(*words);
        field.reject("a command line with every quote closed");
    }
    if (field.present() && !field.is_array()) field.reject("a list of strings, or one string");
    std::vector<debugger::ProgramArgument> words;
    for (const Field& item : field.items()) words.push_back({read_text(item), is_redirection(item.string())});
    return words;
}

std::vector<debugger::ProgramArgument> read_program_arguments(const Field& field) {
    std::vector<debugger::ProgramArgument> words = read_words(field);
    for (std::size_t index = 0; index < words.size(); ++index) {
        const bool has_file = index + 1 < words.size() && !words[index + 1].is_redirection;
        if (words[index].is_redirection && !has_file) field.reject("arguments with a file name after each <, > and 2>");
    }
    return words;
}

/// Errors name the variable but never show its value, as `Field::reject` would: replies end up in logs.
void add_variable(Environment& environment, const std::string& name, std::optional<std::string> value) {
    constexpr std::string_view not_in_names("= \t\r\n\0", 6);
    if (name.empty() || name.find_first_of(not_in_names) != std::string::npos) {
        throw protocol::InvalidField("'env' has a name that is empty, or holds '=' or a space: '" +
                                     name.substr(0, name.find('=')) + "'.");
    }
    if (value && value->find('\0') != std::string::npos)
        throw protocol::InvalidField("'env." + name + "' holds a NUL.");
    environment[name] = std::move(value);
}

Environment read_environment(const Field& field) {
    Environment environment;
    if (!field.is_array()) {
        if (field.is_string()) throw protocol::InvalidField("'env' must be an object or a list, not a string.");
        for (const std::string& name : field.keys()) {
            const Field value = field[name];
            add_variable(environment, name, value.present() ? std::optional(value.string()) : std::nullopt);
        }
        return environment;
    }
    for (const Field& item : field.items()) {
        const std::string pair = item.string();
        const std::size_t equals = pair.find('=');
        if (equals == std::string::npos) item.reject("NAME=VALUE");
        add_variable(environment, pair.substr(0, equals), pair.substr(equals + 1));
    }
    return environment;
}

backend::DebuggerChoice read_debugger(const Field& field) {
    const std::string name = field.string_or("auto");
    if (name == "auto") return backend::DebuggerChoice::automatic;
    if (name == "cuda-gdb") return backend::DebuggerChoice::cuda_gdb;
    if (name == "rocgdb") return backend::DebuggerChoice::rocgdb;
    if (name == "gdb") return backend::DebuggerChoice::gdb;
    field.reject(R"("auto", "cuda-gdb" or "gdb" (a path goes in 'debuggerPath'))");
}

}  // namespace

LaunchConfig LaunchConfig::decode(const Field& arguments) {
    LaunchConfig config{.target = {.program = read_optional_text(arguments["program"]),
                                   .arguments = read_program_arguments(arguments["args"]),
                                   .directory = read_optional_text(arguments["cwd"]),
                                   .environment = read_environment(arguments["env"]),
                                   .stop_on_entry = arguments["stopOnEntry"].boolean_or(false),
                                   .core_file = read_optional_text(arguments["coreFile"])},
                        .debugger = read_debugger(arguments["debugger"]),
                        .debugger_path = read_optional_text(arguments["debuggerPath"]),
                        .record = read_optional_text(arguments["record"]),
                        .replay = read_optional_text(arguments["replay"])};
    for (debugger::ProgramArgument& word : read_words(arguments["debuggerArgs"])) {
        config.debugger_arguments.push_back(std::move(word.text));
    }
    for (const std::string& key : arguments.keys()) {
        const bool asks_nothing = key == "noDebug" && !arguments[key].boolean_or(false);
        if (!is_ours(key) && !is_editors(key) && !asks_nothing) config.ignored_keys.push_back(key);
    }
    return config;
}

Json arguments_for_recording(const Json& arguments, const LaunchConfig& config) {
    Json kept = Json::object();
    for (const auto& [key, value] : arguments.items()) {
        if (is_ours(key) || key == "noDebug") kept[key] = value;
    }
    for (const std::string& key : config.ignored_keys) kept.emplace(key, nullptr);
    kept.erase("record");
    kept.erase("env");
    for (const auto& [name, value] : config.target.environment) kept["env"][name] = "(left out)";

    const auto resolve = [&kept](const char* key, const std::string& path) {
        if (!path.empty()) kept[key] = path;
    };
    resolve("program", config.target.program);
    resolve("cwd", config.target.directory);
    resolve("coreFile", config.target.core_file);
    return kept;
}

}  // namespace gpudap::dap
