#include <CLI/CLI.hpp>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "backend/registry.hpp"
#include "base/nearest_name.hpp"
#include "cli/doctor.hpp"
#include "cli/exit_code.hpp"
#include "cli/listen.hpp"
#include "cli/printable.hpp"
#include "cli/replay/replay.hpp"
#include "cli/serve.hpp"
#include "cli/setup/setup.hpp"
#include "cli/triage/triage.hpp"
#include "os/foreground.hpp"
#include "os/terminal_relay.hpp"

namespace {

using namespace gpudap::cli;

const CLI::App* add_replay(CLI::App& app, ReplayOptions& options) {
    CLI::App* const command =
        app.add_subcommand("replay", "Print each stop of a recording or an MI log, with no editor or GPU");
    command->add_option("FILE", options.files, "A file written by the launch key 'record', or another tool's MI log")
        ->required();
    command->add_flag("--strict", options.strict,
                      "Fail if the adapter now asks or answers anything but what was recorded");
    CLI::Option* const expect =
        command->add_option("--expect", options.expect, "Fail if the stops differ from the summary in this file");
    command->add_flag("--update", options.update, "Write that file instead")->needs(expect);
    command->add_flag("--json", options.json, "Print JSON in place of text");
    command->add_option("--junit", options.junit, "Write a JUnit report to this file too");
    return command;
}

const CLI::App* add_triage(CLI::App& app, TriageOptions& options) {
    constexpr double longest_wait = 1e7;
    CLI::App* const command = app.add_subcommand(
        "triage", "Say why a program faults or hangs, with no editor: triage [OPTIONS] -- PROGRAM ARGS...");
    command->footer(
        "Exit codes: 0 clean, 1 the program failed by itself, 2 tool error, 3 fault, 4 hang, 5 inconclusive.");
    command->prefix_command();
    CLI::Option* const core =
        command->add_option("--core", options.core_files, "Open these core dumps, or folders of them");
    CLI::Option* const pid = command->add_option("--pid", options.process, "Look at this process, and let it run on")
                                 ->check(CLI::Range(1, INT_MAX).description("PID"))
                                 ->excludes(core);
    CLI::Option* const replay =
        command->add_option("--replay", options.replay, "Read this recording")->excludes(core, pid);
    CLI::Option* const merge =
        command->add_option("--merge", options.merge, "Merge these reports of MPI ranks, or folders of them")
            ->excludes(core, pid, replay);
    const CLI::AsNumberWithUnit in_seconds(
        std::map<std::string, double>{{"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
    command->add_option("--timeout", options.timeout, "Diagnose a hang after so many seconds, or a time such as 5m")
        ->transform(in_seconds.description(""))
        ->check(CLI::Range(0.001, longest_wait).description("SECONDS"))
        ->excludes(core, replay, merge);
    CLI::Option* const sanitizer = command
                                       ->add_option("--sanitizer", options.sanitizer,
                                                    "Run under this tool of " + gpudap::backend::sanitizer_names())
                                       ->check(CLI::IsMember(gpudap::backend::sanitizer_tools()))
                                       ->excludes(core, pid, replay, merge);
    command->add_flag("--ignore-api-errors", options.ignores_api_errors,
                      "Run on when a call to the GPU's runtime fails");
    command->add_option("--debugger-path", options.debugger_path, "The debugger to run");
    CLI::Option* const record =
        command->add_option("--record", options.record, "Record the run in this file, for an editor to open");
    CLI::Option* const dumps =
        command
            ->add_option("--dumps", options.dumps,
                         "Run with no debugger, and report on the dumps that the driver writes into this folder")
            ->excludes(core, pid, replay, merge, sanitizer, record);
    command
        ->add_flag("--launch-blocking", options.blocks_launches,
                   "Have each launch wait for its kernel, to name the line that launched it")
        ->excludes(core, pid, replay, merge);
    command->add_flag("--nan", options.stops_at_nans, "Count the first NaN that a kernel makes or meets as a fault")
        ->excludes(core, pid, replay, merge, sanitizer, dumps);
    command->add_flag("--ignore-children", options.ignores_children,
                      "Watch only the program itself, and none of the processes that it starts");
    command->add_flag("--json", options.json, "Print JSON in place of text");
    command->add_option("--junit", options.junit, "Write a JUnit report to this file too");
    command->add_option("--reports", options.reports, "Under mpirun or srun, the folder for the ranks' reports")
        ->capture_default_str();
    command->add_option("--grace", options.grace, "How long the other processes of a job get after one has failed")
        ->transform(in_seconds.description(""))
        ->check(CLI::Range(0.0, longest_wait).description("SECONDS"))
        ->capture_default_str();
    return command;
}

const CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
    CLI::App* const command =
        app.add_subcommand("doctor", "Check that kernels can be debugged here, and say how to fix what is not");
    command->add_option("PROGRAM", options.program, "Check how this program or library was built too");
    command->add_option("--debugger-path", options.debugger_path, "The debugger to check");
    command->add_flag("--json", options.json, "Print JSON in place of text");
    return command;
}

const CLI::App* add_setup(CLI::App& app, SetupOptions& options) {
    CLI::App* const command = app.add_subcommand("setup", "Register gpu-dap with an editor");
    command->add_option("EDITOR", "The editor: qtcreator")->required()->check(CLI::IsMember({"qtcreator"}));
    command->add_option("--settings-dir", options.settings_folder, "Its settings, if they are not in ~/.config");
    command->add_flag("--remove", options.remove, "Undo it");
    return command;
}

/// Throws if the command has met a word that it does not know.
void require_no_stray_word(const CLI::App& command) {
    const std::vector<std::string> stray = command.remaining();
    if (stray.empty()) return;
    std::vector<std::string> known;
    for (const CLI::App* const subcommand : command.get_subcommands({})) known.push_back(subcommand->get_name());
    for (const CLI::Option* const option : command.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    const std::string word = stray.front().substr(0, stray.front().find('='));
    std::string advice = "See --help.";
    if (command.get_prefix_command()) advice = "Put '--' before the program.";
    std::string nearest = gpudap::nearest_name(word, known);
    const auto longer =
        std::ranges::find_if(known, [&word](const std::string& name) { return name.starts_with(word); });
    if (nearest.empty() && longer != known.end()) nearest = *longer;
    if (!nearest.empty()) advice = "The nearest is '" + nearest + "'.";
    throw std::invalid_argument("'" + word + "' is not " +
                                (command.get_parent() != nullptr ? "an option" : "a command or an option") + " of " +
                                command.get_name() + ". " + advice);
}

int run(int argc, char** argv) {
    CLI::App app("A debug adapter for GPU code. With no subcommand, it serves DAP on stdin and stdout.", "gpu-dap");
    app.allow_extras();
    app.set_version_flag("--version", "gpu-dap " GPU_DAP_VERSION);
    app.add_option("-i", "Takes 'dap' and changes nothing, for editors that start their adapter as gdb")
        ->check(CLI::IsMember({"dap", "=dap"}).description("dap"));

    int process = 0;
    std::string socket_path;
    std::uint16_t port = 0;
    app.add_option("-p", process, "The process for an 'attach' that names none")
        ->check(CLI::Range(1, INT_MAX).description("PID"));
    CLI::Option* const socket_option = app.add_option("--socket", socket_path, "Serve this user on a Unix socket");
    const CLI::Option* const port_option =
        app.add_option("--port", port, "Serve this user on 127.0.0.1; 0 takes a free port")->excludes(socket_option);

    // The adapter has the editor and the program's shell run these two. An empty group keeps them out of the help.
    CLI::App* const terminal_command = app.add_subcommand("terminal")->group("");
    terminal_command->add_option("SOCKET", socket_path)->required();
    const CLI::App* const foreground_command = app.add_subcommand("foreground")->group("");

    ReplayOptions replay_options;
    TriageOptions triage_options;
    DoctorOptions doctor_options;
    SetupOptions setup_options;
    const CLI::App* const replay_command = add_replay(app, replay_options);
    const CLI::App* const triage_command = add_triage(app, triage_options);
    const CLI::App* const doctor_command = add_doctor(app, doctor_options);
    const CLI::App* const setup_command = add_setup(app, setup_options);
    app.require_subcommand(0, 1);

    // The parser would split an argument such as "[a,b]".
    char** const end = argv + argc;
    char** const dashes =
        argc > 1 && argv[1] == triage_command->get_name() ? std::find(argv, end, std::string_view("--")) : end;
    if (dashes != end) triage_options.command.assign(dashes + 1, end);

    try {
        app.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exit_success : exit_bad_input;
    }
    require_no_stray_word(app);
    for (const CLI::App* const command : app.get_subcommands()) require_no_stray_word(*command);
    if (replay_command->parsed()) return replay(replay_options);
    if (triage_command->parsed()) return triage(triage_options);
    if (doctor_command->parsed()) return doctor(doctor_options);
    if (setup_command->parsed()) {
        set_up_qt_creator(setup_options);
        return exit_success;
    }
    if (foreground_command->parsed()) {
        gpudap::os::take_foreground();
        return exit_success;
    }
    if (terminal_command->parsed()) {
        gpudap::os::relay_this_terminal(socket_path);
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
        const int exit_code = run(argc, argv);
        if (!std::cout.flush()) throw std::runtime_error("Cannot write to stdout, so the output is not whole.");
        return exit_code;
    } catch (const std::exception& error) {
        std::cerr << "gpu-dap: " << printable_lines(error.what()) << '\n';
        return gpudap::cli::exit_bad_input;
    }
}
