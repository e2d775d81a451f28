#include "debugger/run/target.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "backend/registry.hpp"
#include "base/shell.hpp"
#include "debugger/run/program_environment.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;
using link::Effect;

std::string shell_arguments(const Target& target) {
    std::string line;
    for (const ProgramArgument& argument : target.arguments)
        line += " " + (argument.is_redirection ? argument.text : shell_quote(argument.text));
    return line;
}

void add_environment(const Target& target, std::vector<link::Request>& requests) {
    EnvironmentChanges environment = target.environment;
    // The debugger has its own values of these, which the program would inherit.
    for (const char* name : {"SHELL", "PATH", "LINES", "COLUMNS"}) {
        if (target.through_pipe) break;
        const char* const value = std::getenv(name);
        environment.try_emplace(name, value != nullptr ? std::optional<std::string>(value) : std::nullopt);
    }

    for (const std::string& line : environment_commands(environment))
        requests.push_back(
            {.command = commands::console(line), .effect = Effect::unrecorded, .captures_console = true});
}

}  // namespace

// Debian's sh names no descriptor above 9, and a launcher may have passed on all of those.
std::string shell_for(const Target& target) {
    const auto is_above_nine = [](const ProgramArgument& argument) {
        return argument.is_redirection && std::ranges::adjacent_find(argument.text, [](char left, char right) {
                                              return std::isdigit(left) != 0 && std::isdigit(right) != 0;
                                          }) != argument.text.end();
    };
    return std::ranges::any_of(target.arguments, is_above_nine) ? "/bin/bash" : "/bin/sh";
}

std::vector<std::string> debugger_arguments(const Target& target) {
    if (!target.process || !target.remote.empty()) return {};
    return backend::attach_arguments(*target.process, target.program);
}

std::vector<link::Request> load_commands(const Target& target) {
    std::vector<link::Request> requests;
    if (!target.directory.empty()) requests.push_back({commands::change_directory(target.directory), Effect::control});
    requests.push_back({commands::load_program(target.program), Effect::control});

    // In a pipe the program would read the debugger's commands, and write among its records.
    const std::string arguments = (target.through_pipe ? " </dev/null >&2" : "") + shell_arguments(target);
    if (!arguments.empty()) requests.push_back({commands::console("set args" + arguments), Effect::control});
    // A recording holds the arguments without this machine's paths.
    if (!target.terminal_redirections.empty())
        requests.push_back(
            {commands::console("set args " + target.terminal_redirections + arguments), Effect::unrecorded});
    add_environment(target, requests);
    return requests;
}

std::string shell_script(const Target& target) {
    const std::string change = target.directory.empty() ? "" : "cd " + shell_quote(target.directory) + " && ";
    // `env` would take a program with '=' in its path for one more variable.
    const std::string runner = target.program.find('=') != std::string::npos ? "/usr/bin/nice -n 0 " : "";
    return change +
           exec_with_environment(target.environment, runner + shell_quote(target.program) + shell_arguments(target));
}

}  // namespace gpudap::debugger
