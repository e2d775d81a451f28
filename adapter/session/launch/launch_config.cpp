#include "session/launch/launch_config.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "backend/registry.hpp"
#include "mi/text.hpp"
#include "session/launch/launch_keys.hpp"
#include "session/launch/program_arguments.hpp"
#include "session/launch/shell_words.hpp"

namespace gpudap::session {
namespace {

using json::Field;
using json::Json;
using Environment = std::map<std::string, std::optional<std::string>>;

std::string read_text(const Field& field) {
    std::string text = field.string();
    if (text.find('\0') != std::string::npos) field.reject("a string with no NUL in it");
    return text;
}

std::string read_optional_text(const Field& field) {
    return field.present() ? read_text(field) : std::string();
}

std::vector<debugger::ProgramArgument> read_command_line(const Field& field) {
    if (auto words = split_shell_words(read_text(field))) return std::move(*words);
    field.reject("a command line with every quote closed");
}

std::vector<std::string> read_plain_words(const Field& field) {
    std::vector<std::string> words;
    if (field.is_string()) {
        for (debugger::ProgramArgument& word : read_command_line(field)) words.push_back(std::move(word.text));
        return words;
    }
    if (field.present() && !field.is_array()) field.reject("a list of strings, or one string");
    for (const Field& item : field.items()) words.push_back(read_text(item));
    return words;
}

std::vector<debugger::ProgramArgument> read_program_arguments(const Field& field, std::vector<std::string>& warnings) {
    return settle_redirections(
        field.is_string() ? read_command_line(field) : find_redirections(read_plain_words(field), warnings),
        field.path());
}

/// Errors name the variable but never show its value, as `Field::reject` would: replies end up in logs.
void add_variable(Environment& environment, const std::string& name, std::optional<std::string> value) {
    constexpr std::string_view not_in_names("= \t\r\n\0", 6);
    if (name.empty() || name.find_first_of(not_in_names) != std::string::npos) {
        throw json::InvalidField("'env' has a name that is empty, or holds '=' or a space: '" +
                                 name.substr(0, name.find('=')) + "'.");
    }
    if (value && value->find('\0') != std::string::npos) throw json::InvalidField("'env." + name + "' holds a NUL.");
    environment[name] = std::move(value);
}

std::optional<std::string> read_value(const Field& value) {
    return value.present() ? std::optional(value.string()) : std::nullopt;
}

void read_environment(const Field& field, Environment& environment) {
    if (field.is_string())
        throw json::InvalidField("'" + field.path() + "' must be an object or a list, not a string.");
    if (!field.is_array()) {
        for (const std::string& name : field.keys()) add_variable(environment, name, read_value(field[name]));
        return;
    }
    for (const Field& item : field.items()) {
        if (item.is_object()) {
            add_variable(environment, item["name"].string(), read_value(item["value"]));
            continue;
        }
        const std::string pair = item.string();
        const std::size_t equals = pair.find('=');
        if (equals == std::string::npos) throw json::InvalidField("'" + item.path() + "' must be NAME=VALUE.");
        add_variable(environment, pair.substr(0, equals), pair.substr(equals + 1));
    }
}

void read_setup_commands(const Field& field, std::vector<debugger::SetupCommand>& commands) {
    // Qt Creator writes its own for LLDB.
    const bool may_fail = is_spelled(field, "preRunCommands");
    for (const Field& item : field.items()) {
        const std::string text(mi::trim(read_text(item.is_object() ? item["text"] : item)));
        if (!text.empty())
            commands.push_back({text, item.is_object() ? item["ignoreFailures"].boolean_or(false) : may_fail});
    }
}

void read_source_map(const Field& field, std::vector<SourceMap::Rule>& rules) {
    if (!field.is_array()) {
        for (const std::string& built_at : field.keys()) {
            const Field place = field[built_at];
            rules.push_back({built_at, read_text(place.is_object() ? place["editorPath"] : place)});
        }
        return;
    }
    for (const Field& item : field.items()) {
        const std::vector<Field> pair = item.items();
        if (pair.size() != 2) item.reject("a pair of paths");
        rules.push_back({read_text(pair[0]), read_text(pair[1])});
    }
}

std::optional<int> read_process(const Field& field) {
    if (!field.present()) return std::nullopt;
    // Nsight's picker gives "PID:name".
    const std::string text = field.is_string() ? field.string() : std::to_string(field.integer());
    const int process = mi::to_number<int>(mi::trim(text.substr(0, text.find(':')))).value_or(0);
    if (process <= 0) field.reject("the number of a process");
    return process;
}

std::string read_remote(const Field& field) {
    if (!field.is_object()) return read_optional_text(field);
    const Field port = field["port"];
    return field["host"].string_or("localhost") + ":" +
           (port.is_string() ? read_text(port) : std::to_string(port.count()));
}

void read_core_files(const Field& field, debugger::Target& target) {
    if (!field.is_array()) {
        target.core_file = read_optional_text(field);
        return;
    }
    const std::vector<Field> files = field.items();
    if (files.empty() || files.size() > 2) field.reject("a path, or a list of the host's dump and the GPU's");
    target.core_file = read_optional_text(files.back());
    if (files.size() == 2) target.host_core_file = read_optional_text(files.front());
}

std::optional<link::PipeTransport> read_pipe(const Field& field) {
    if (!field.present()) return std::nullopt;
    link::PipeTransport pipe{.program = read_text(field["pipeProgram"]),
                             .arguments = read_plain_words(field["pipeArgs"]),
                             .directory = read_optional_text(field["pipeCwd"]),
                             .quotes_command = field["quoteArgs"].boolean_or(true)};
    Environment environment;
    read_environment(field["pipeEnv"], environment);
    for (const auto& [name, value] : environment) pipe.environment[name] = value.value_or("");
    return pipe;
}

ConsoleKind read_console(const Field& field) {
    if (is_spelled(field, "externalConsole")) {
        // cppdbg runs the program in a terminal either way.
        return field.boolean() ? ConsoleKind::external_terminal : ConsoleKind::integrated_terminal;
    }
    const std::string name = field.string_or("internalConsole");
    if (name == "internalConsole") return ConsoleKind::debug_console;
    if (name == "integratedTerminal") return ConsoleKind::integrated_terminal;
    if (name == "externalTerminal") return ConsoleKind::external_terminal;
    field.reject(R"("internalConsole", "integratedTerminal" or "externalTerminal")");
}

backend::ApiErrors read_api_errors(const Field& field) {
    const std::string name = field.string_or("ignore");
    if (name == "ignore") return backend::ApiErrors::warn;
    if (name == "hide") return backend::ApiErrors::hide;
    if (name == "stop") return backend::ApiErrors::stop;
    field.reject(R"("hide", "ignore" or "stop")");
}

/// Gives text such as `"a", "b" or "c"`.
std::string quote_choices(const std::vector<std::string>& choices) {
    std::string text;
    for (const std::string& choice : choices) {
        if (!text.empty()) text += &choice == &choices.back() ? " or " : ", ";
        text += '"' + choice + '"';
    }
    return text;
}

backend::SearchMode read_search_mode(const Field& field) {
    const auto* const found = std::ranges::find(search_mode_names, field.string_or("exact"));
    if (found == search_mode_names.end())
        field.reject(quote_choices({search_mode_names.begin(), search_mode_names.end()}));
    return static_cast<backend::SearchMode>(found - search_mode_names.begin());
}

std::string read_sanitizer(const Field& field) {
    const std::vector<std::string> tools = backend::sanitizer_tools();
    if (field.present() && std::ranges::count(tools, field.string()) == 0) field.reject(quote_choices(tools));
    return field.string_or("");
}

std::string read_debugger(const Field& field) {
    std::vector<std::string> choices = backend::debugger_choices();
    choices.emplace(choices.begin(), backend::automatic_debugger);
    std::string name = field.string_or(choices.front());
    if (std::ranges::count(choices, name) == 0)
        field.reject(quote_choices(choices) + " (a path goes in 'debuggerPath')");
    return name;
}

std::vector<Field> reversed(const std::vector<Field>& fields) {
    return {fields.rbegin(), fields.rend()};
}

debugger::Target read_target(const LaunchKeys& keys, std::vector<std::string>& warnings) {
    debugger::Target target{
        .program = read_optional_text(keys["program"]),
        .arguments = read_program_arguments(keys["args"], warnings),
        .directory = read_optional_text(keys["cwd"]),
        .stop_on_entry = keys["stopOnEntry"].boolean_or(false),
        .process = read_process(keys["pid"]),
        .remote = read_remote(keys["remote"]),
        .attaches = keys["pid"].present(),
        .through_pipe = keys["pipeTransport"].present(),
        .ignores_breakpoints = keys["noDebug"].boolean_or(false),
        .steps_into_toolkit = keys["stepIntoToolkit"].boolean_or(false),
        .sysroot = read_optional_text(keys["sysroot"]),
        .library_path = read_optional_text(keys["additionalSOLibSearchPath"]),
        .gpu_options = {keys["breakOnLaunch"].boolean_or(false), read_api_errors(keys["onApiError"]),
                        read_search_mode(keys["gpuSearch"]), keys["gpuProbes"].boolean_or(true),
                        keys["secondLook"].boolean_or(true), keys["launchBlocking"].boolean_or(false),
                        keys["stopOnNan"].boolean_or(false)}};
    std::ranges::replace(target.library_path, ';', ':');
    read_core_files(keys["coreFile"], target);
    for (const Field& field : reversed(keys.all("env"))) read_environment(field, target.environment);
    for (const Field& field : reversed(keys.all("setupCommands"))) read_setup_commands(field, target.setup_commands);
    if (target.ignores_breakpoints) {
        target.stop_on_entry = false;
        target.gpu_options = {};
    }
    return target;
}

LaunchConfig read_config(const LaunchKeys& keys) {
    std::vector<std::string> warnings = keys.warnings();
    LaunchConfig config{.target = read_target(keys, warnings),
                        .environment_file = read_optional_text(keys["envFile"]),
                        .console = read_console(keys["console"]),
                        .debugger = read_debugger(keys["debugger"]),
                        .debugger_path = read_optional_text(keys["debuggerPath"]),
                        .debugger_arguments = read_plain_words(keys["debuggerArgs"]),
                        .pipe = read_pipe(keys["pipeTransport"]),
                        .record = read_optional_text(keys["record"]),
                        .record_is_log_file = is_spelled(keys["record"], "logFile"),
                        .replay = read_optional_text(keys["replay"]),
                        .sanitizer = read_sanitizer(keys["sanitizer"]),
                        .follows_children = keys["followChildren"].boolean_or(true),
                        .debugs_python_kernels = keys["debugPythonKernels"].boolean_or(true)};
    config.warnings = std::move(warnings);
    if (const Field far_path = keys["pipeTransport"]["debuggerPath"]; far_path.present())
        config.debugger_path = read_text(far_path);
    for (const Field& field : keys.all("sourceMap")) read_source_map(field, config.source_map);
    return config;
}

}  // namespace

LaunchConfig LaunchConfig::decode(const Field& arguments) {
    LaunchConfig config = read_config(LaunchKeys({arguments}));
    config.given = std::make_shared<const Json>(arguments.copy());
    config.held_driver = arguments[held_key]["driver"].string_or("");
    config.target.is_child = !config.held_driver.empty();
    config.holding_job = arguments[held_key]["job"].string_or("");
    return config;
}

LaunchConfig LaunchConfig::with_defaults(const std::vector<Field>& defaults) const {
    std::vector<Field> layers{Field(given.get(), "arguments")};
    layers.insert(layers.end(), defaults.begin(), defaults.end());
    LaunchConfig config = read_config(LaunchKeys(layers));
    config.given = given;
    config.watches_plain_run = watches_plain_run;
    config.is_attended = is_attended;
    config.held_driver = held_driver;
    config.target.is_child = target.is_child;
    config.hold = hold;
    config.holding_job = holding_job;
    config.target.attaches = config.target.attaches || target.attaches;
    // Whoever records every run by default still wants to open the recordings.
    if (!replay.empty()) config.record = record;
    if (forbids_recording) config.record.clear();
    return config;
}

}  // namespace gpudap::session
