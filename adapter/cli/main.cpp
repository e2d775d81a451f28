#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>

#include "cli/exit_code.hpp"
#include "cli/listen.hpp"
#include "cli/replay.hpp"
#include "cli/serve.hpp"
#include "link/terminal_relay.hpp"

namespace {

int run(int argc, char** argv) {
    using namespace gpudap::cli;

    CLI::App app("A debug adapter for GPU code. With no subcommand, it serves DAP on stdin and stdout.", "gpu-dap");
    app.set_version_flag("--version", "gpu-dap " GPU_DAP_VERSION);
    app.add_option("-i", "Takes 'dap' and changes nothing, for editors that start their adapter as gdb")
        ->check(CLI::IsMember({"dap", "=dap"}).description("dap"));

    int process = 0;
    std::string socket_path;
    std::uint16_t port = 0;
    app.add_option("-p", process, "The process for an 'attach' that names none")
        ->check(CLI::PositiveNumber.description("PID"));
    CLI::Option* const socket_option = app.add_option("--socket", socket_path, "Serve this user on a Unix socket");
    const CLI::Option* const port_option =
        app.add_option("--port", port, "Serve this user on 127.0.0.1; 0 takes a free port")->excludes(socket_option);

    // The adapter has the editor run this in its terminal. An empty group keeps it out of the help.
    CLI::App* const terminal_command = app.add_subcommand("terminal")->group("");
    terminal_command->add_option("SOCKET", socket_path)->required();

    ReplayOptions replay_options;
    CLI::App* const replay_command =
        app.add_subcommand("replay", "Print each stop of a recording or an MI log, with no editor or GPU");
    replay_command
        ->add_option("FILE", replay_options.files,
                     "A file written by the launch key 'record', or another tool's MI log")
        ->required();
    replay_command->add_flag("--strict", replay_options.strict,
                             "Fail if the adapter now asks or answers anything but what was recorded");
    CLI::Option* const expect_option = replay_command->add_option(
        "--expect", replay_options.expect, "Fail if the stops differ from the summary in this file");
    replay_command->add_flag("--update", replay_options.update, "Write that file instead")->needs(expect_option);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exit_success : exit_bad_input;
    }
    if (replay_command->parsed()) return replay(replay_options);
    if (terminal_command->parsed()) {
        gpudap::link::relay_this_terminal(socket_path);
        return exit_success;
    }
    const std::optional<int> attach_to = process != 0 ? std::optional(process) : std::nullopt;
    if (socket_option->count() > 0) serve_socket(socket_path, attach_to);
    if (port_option->count() > 0) serve_port(port, attach_to);
    return serve_stdio(attach_to);
}

}  // namespace

int main(int argc, char** argv) {
    // A client or debugger that has gone shows as a failed write.
    std::signal(SIGPIPE, SIG_IGN);
    try {
        return run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "gpu-dap: " << error.what() << '\n';
        return gpudap::cli::exit_bad_input;
    }
}
