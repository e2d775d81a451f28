#include "link/debugger_command.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/shell.hpp"
#include "link/far_warden.hpp"

namespace gpudap::link {
namespace {

/// A GPU debugger looks on PATH for the disassembler that is installed beside it.
std::string folder_of_debugger(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

/// The shell's `read` takes no byte beyond its line, and so leaves the debugger's commands alone.
std::vector<std::string> far_command(const DebuggerCommand& command) {
    std::string folders;
    for (const std::string& folder : command.far_folders) folders += ":" + folder;
    if (command.paths.at(0).starts_with('/')) folders += ":" + folder_of_debugger(command.paths[0]);
    std::string script = first_input(command).empty() ? "" : R"(read -r gpu_dap_line; eval "$gpu_dap_line"; )";
    script +=
        fmt::format(R"(export SHELL={} PATH="$PATH"{}; for gpu_dap_debugger in)", command.shell, shell_quote(folders));
    for (const std::string& path : command.paths) script += " " + shell_quote(path);
    script += R"(; do command -v "$gpu_dap_debugger" >/dev/null && break; done; )";
    script +=
        start_far_warden(command.run_mark, command.attaches, command.process) + R"(exec "$gpu_dap_debugger" "$@")";
    return {"/bin/sh", "-c", script, "sh"};
}

/// `command` keeps the shell alive if it refuses a name of its own, as bash does UID.
std::string export_on_one_line(const std::string& name, const std::string& value, const std::string& unquoted_end) {
    if (!is_shell_name(name)) return {};
    std::string word;
    for (const char c : shell_quote(value)) word += c == '\n' ? R"('"${gpu_dap_newline%.}"')" : std::string(1, c);
    return fmt::format("command export {}={}{} 2>/dev/null; ", name, word, unquoted_end);
}

}  // namespace

std::vector<std::string> command_line(const DebuggerCommand& command, const std::string& terminal) {
    std::vector<std::string> line = command.pipe ? far_command(command) : std::vector{command.paths.at(0)};
    line.insert(line.end(), {"--quiet", "--interpreter=mi3"});
    if (!command.pipe && !command.is_interactive) line.push_back("--tty=" + terminal);
    line.insert(line.end(), command.arguments.begin(), command.arguments.end());
    return command.pipe ? command.pipe->wrap(line) : line;
}

std::map<std::string, std::string> local_environment(const DebuggerCommand& command) {
    if (command.pipe) return command.pipe->environment;
    const char* const inherited_path = std::getenv("PATH");
    const std::string path = inherited_path != nullptr ? inherited_path : "/usr/bin:/bin";
    // gdb starts the program through $SHELL, and its arguments are quoted for a POSIX one.
    std::map<std::string, std::string> environment{{"SHELL", command.shell},
                                                   {"PATH", path + ":" + folder_of_debugger(command.paths.at(0))}};
    environment.insert(command.environment.variables.begin(), command.environment.variables.end());
    for (const auto& [name, folders] : command.environment.first_folders) {
        const char* const inherited = std::getenv(name.c_str());
        environment[name] = inherited != nullptr && *inherited != '\0' ? folders + ":" + inherited : folders;
    }
    return environment;
}

std::string first_input(const DebuggerCommand& command) {
    if (!command.pipe) return {};
    std::string exports;
    for (const auto& [name, value] : command.environment.variables) exports += export_on_one_line(name, value, "");
    for (const auto& [name, folders] : command.environment.first_folders)
        exports += export_on_one_line(name, folders, fmt::format(R"("${{{0}:+:${0}}}")", name));
    return exports.empty() ? "" : R"(gpu_dap_newline=$(printf '\n.'); )" + exports + "\n";
}

std::optional<os::Errand> attach_and_detach(const DebuggerCommand& command) {
    if (!command.process || command.pipe) return std::nullopt;
    return os::Errand{.arguments = {command.paths.at(0), "--nx", "--batch", "-p", std::to_string(*command.process)},
                      .extra_environment = local_environment(command),
                      .lifetime = std::chrono::minutes(2)};
}

std::optional<os::Errand> end_far_debugger(const DebuggerCommand& command) {
    if (!command.pipe || command.pipe->is_job_launcher()) return std::nullopt;
    return os::Errand{command.pipe->wrap({"/bin/sh", "-c", alert_far_warden(command.run_mark)}),
                      command.pipe->environment, command.pipe->directory, std::chrono::seconds(30)};
}

}  // namespace gpudap::link
