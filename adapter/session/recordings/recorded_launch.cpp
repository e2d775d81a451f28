#include "session/recordings/recorded_launch.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "json/text.hpp"

namespace gpudap::session {
namespace {

constexpr const char* left_out = "(left out)";

/// The arguments are one string, since in a list a quoted `<` cannot be told from a redirection.
std::string command_line_of(const std::vector<debugger::ProgramArgument>& arguments) {
    std::string line;
    for (const debugger::ProgramArgument& argument : arguments)
        line += (line.empty() ? "" : " ") + (argument.is_redirection ? argument.text : shell_quote(argument.text));
    return line;
}

/// A damaged request does not keep the rest of a recording from opening.
json::Json parse_or_null(const std::string& request) {
    try {
        const json::Json parsed = json::parse_json(request);
        return parsed.is_object() ? parsed : json::Json();
    } catch (const json::InvalidField&) {
        return {};
    }
}

}  // namespace

json::Json arguments_for_recording(const LaunchConfig& config) {
    using json::Json;
    const debugger::Target& target = config.target;
    Json kept = Json::object();
    const auto keep_text = [&kept](const char* key, const std::string& text) {
        if (!text.empty()) kept[key] = text;
    };
    keep_text("program", target.program);
    keep_text("args", command_line_of(target.arguments));
    keep_text("cwd", target.directory);
    keep_text("coreFile", target.core_file);
    keep_text("remote", target.remote);
    keep_text("sysroot", target.sysroot);
    keep_text("additionalSOLibSearchPath", target.library_path);
    if (!target.host_core_file.empty()) kept["coreFile"] = Json::array({target.host_core_file, target.core_file});
    if (target.process) kept["pid"] = *target.process;
    if (!config.held_driver.empty()) kept[held_key] = {{"driver", config.held_driver}};
    if (target.stop_on_entry) kept["stopOnEntry"] = true;
    if (target.ignores_breakpoints) kept["noDebug"] = true;
    if (target.through_pipe) kept["pipeTransport"] = {{"pipeProgram", left_out}};
    if (target.steps_into_toolkit) kept["stepIntoToolkit"] = true;
    if (target.gpu_options.break_on_launch) kept["breakOnLaunch"] = true;
    if (target.gpu_options.api_errors != backend::ApiErrors::warn)
        kept["onApiError"] = target.gpu_options.api_errors == backend::ApiErrors::stop ? "stop" : "hide";
    if (target.gpu_options.search != backend::SearchMode::exact)
        kept["gpuSearch"] = search_mode_names.at(static_cast<std::size_t>(target.gpu_options.search));
    if (!target.gpu_options.uses_probes) kept["gpuProbes"] = false;
    if (target.gpu_options.stops_at_nans) kept["stopOnNan"] = true;
    if (target.gpu_options.launches_block) kept["launchBlocking"] = true;
    kept["secondLook"] = target.gpu_options.looks_twice;
    if (config.console != ConsoleKind::debug_console) kept["console"] = "integratedTerminal";
    for (const auto& [name, value] : target.environment) kept["env"][name] = left_out;
    for (const debugger::SetupCommand& command : target.setup_commands)
        kept["setupCommands"].push_back({{"text", command.text}, {"ignoreFailures", command.may_fail}});
    for (const SourceMap::Rule& rule : config.source_map)
        kept["sourceMap"].push_back(Json::array({rule.built_at, rule.here}));
    return kept;
}

LaunchConfig recorded_config(const recording::Recording& recording, const std::string& name) {
    for (const recording::Entry& entry : recording.entries) {
        if (entry.kind != recording::Entry::Kind::request) continue;
        const json::Json request = parse_or_null(entry.text);
        const json::Field field = json::Field(&request, "")["command"];
        const std::string command = field.is_string() ? field.string() : "";
        if (!is_launch(command)) continue;
        LaunchConfig config = LaunchConfig::decode(json::Field(&request, "")["arguments"]);
        config.target.attaches = config.target.attaches || command == "attach";
        // A run that does not say so took no second look.
        config.target.gpu_options.looks_twice = json::Field(&request, "")["arguments"]["secondLook"].boolean_or(false);
        return config;
    }
    throw Error(ErrorId::bad_recording, name + " ends before its launch, so there is nothing to replay.");
}

}  // namespace gpudap::session
