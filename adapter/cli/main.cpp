#include <CLI/CLI.hpp>

#include <csignal>
#include <exception>
#include <iostream>
#include <string>

#include "cli/exit_code.hpp"
#include "cli/replay.hpp"
#include "cli/serve.hpp"

namespace {

int run(int argc, char** argv) {
    using namespace gpudap::cli;

    CLI::App app("A debug adapter for GPU code. With no subcommand, it serves DAP on stdin and stdout.", "gpu-dap");
    app.set_version_flag("--version", "gpu-dap " GPU_DAP_VERSION);
    app.add_option("-i", "Takes 'dap' and changes nothing, for editors that start their adapter as gdb")
        ->check(CLI::IsMember({"dap", "=dap"}).description("dap"));

    ReplayOptions replay_options;
    CLI::App* const replay_command =
        app.add_subcommand("replay", "Print each stop of a recording, with no editor or GPU");
    replay_command->add_option("FILE", replay_options.files, "A file written by the launch key 'record'")->required();
    replay_command->add_flag("--strict", replay_options.strict,
                             "Fail if the adapter now asks or answers anything but what was recorded");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exit_success : exit_bad_input;
    }
    return replay_command->parsed() ? replay(replay_options) : serve_stdio();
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
