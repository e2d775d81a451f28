#include "debugger/target.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;
using link::Effect;

std::string shell_quote(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text) quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
    return quoted + "'";
}

/// `set environment` trims its value, and the shell that starts the program drops names that are not its own kind.
bool survives_set_environment(const std::string& name, const std::string& value) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return std::ranges::all_of(name, is_plain) && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
           mi::trim(value) == value;
}

void add_environment(const Target& target, std::vector<link::Request>& requests) {
    std::map<std::string, std::optional<std::string>> environment = target.environment;
    // The debugger has its own values of these, which the program would inherit.
    for (const char* name : {"SHELL", "PATH", "LINES", "COLUMNS"}) {
        const char* const value = std::getenv(name);
        environment.try_emplace(name, value != nullptr ? std::optional<std::string>(value) : std::nullopt);
    }

    const auto add = [&requests](const std::string& line) {
        requests.push_back(
            {.command = commands::console(line), .effect = Effect::unrecorded, .captures_console = true});
    };
    std::string wrapped;
    for (const auto& [name, value] : environment) {
        if (!value) {
            add("unset environment " + name);
        } else if (survives_set_environment(name, *value)) {
            add("set environment " + name + "=" + *value);
        } else {
            wrapped += " " + shell_quote(name + "=" + *value);
        }
    }
    if (!wrapped.empty()) add("set exec-wrapper /usr/bin/env --" + wrapped);
}

}  // namespace

std::vector<link::Request> load_commands(const Target& target) {
    std::vector<link::Request> requests;
    if (!target.directory.empty()) requests.push_back({commands::change_directory(target.directory), Effect::control});
    requests.push_back({commands::load_program(target.program), Effect::control});

    std::string arguments;
    for (const ProgramArgument& argument : target.arguments) {
        arguments += " " + (argument.is_redirection ? argument.text : shell_quote(argument.text));
    }
    if (!arguments.empty()) requests.push_back({commands::console("set args" + arguments), Effect::control});
    add_environment(target, requests);
    return requests;
}

}  // namespace gpudap::debugger
