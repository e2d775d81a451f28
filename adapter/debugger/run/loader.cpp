#include "debugger/run/loader.hpp"

#include <fmt/format.h>

#include <vector>

#include "backend/probe_messages.hpp"
#include "backend/registry.hpp"
#include "base/error.hpp"
#include "debugger/console/console.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// A debugger too old for one of these does without it.
std::vector<mi::Command> settings_we_rely_on() {
    std::vector<mi::Command> settings;
    for (const char* setting : {
             "mi-async on",  // An interrupt is otherwise never read.
             "non-stop off",
             "startup-with-shell on",
             "confirm off",
             "pagination off",
             "width unlimited",
             "style enabled off",
             "print pretty off",
             "print null-stop off",
             "print thread-events off",
             "charset UTF-8",
             "debuginfod enabled off",  // A download can stall a launch for minutes.
             "breakpoint pending on",
             // A call that crashes or is cancelled leaves the program where it was. gdb 15 renamed this.
             "unwindonsignal on",
             "unwind-on-signal on",
         }) {
        settings.push_back(mi::commands::set(setting));
    }
    settings.push_back(mi::commands::enable_pretty_printing());
    return settings;
}

/// The clause is empty if the program is to get the helper library.
std::string why_no_helper(const Target& target) {
    if (target.through_pipe || !target.remote.empty())
        return "the program runs on another machine. Run gpu-dap there to have the GPU test it";
    if (!target.is_started_by_us() && !target.is_child)
        return "the debugger has attached to the program. Launch it to have the GPU test it";
    if (target.ignores_breakpoints) return "the program runs without debugging";
    return target.gpu_options.uses_probes ? "" : "'gpuProbes' is false";
}

/// No record says how the program died; only a line such as "Program terminated with signal SIGABRT, Aborted."
Stop stop_of_host_core(std::string_view console) {
    constexpr std::string_view opening = "Program terminated with signal ";
    Stop stop{.reason = StopReason::pause, .thread = mi::ThreadId{1}};
    const std::size_t start = console.find(opening);
    if (start == std::string_view::npos) return stop;
    const std::string_view line = console.substr(start, console.find('\n', start) - start);
    stop.reason = StopReason::exception;
    stop.summary = line.substr(opening.size(), line.find(',') - opening.size());
    stop.explanation = line;
    return stop;
}

}  // namespace

Task<> Loader::configure() {
    std::vector<mi::Command> settings = settings_we_rely_on();
    if (!target_.sysroot.empty()) settings.push_back(mi::commands::console("set sysroot " + target_.sysroot));
    if (!target_.library_path.empty())
        settings.push_back(mi::commands::console("set solib-search-path " + target_.library_path));
    for (mi::Command& setting : setup_.settings_for(target_.gpu_options)) settings.push_back(std::move(setting));
    for (const std::string& notice : setup_.notices_for(target_.gpu_options)) print_(notice);
    std::vector<link::Request> requests;
    requests.reserve(settings.size());
    for (mi::Command& setting : settings)
        requests.push_back({.command = std::move(setting), .effect = link::Effect::control, .captures_console = true});
    co_await channel_.send(std::move(requests));
    for (const SetupCommand& command : target_.setup_commands) co_await run_setup_command(command);
}

Task<> Loader::run_setup_command(SetupCommand command) {
    std::string failure;
    try {
        require_one_command(command.text);
        const link::Reply reply = co_await channel_.send_quietly(mi::commands::mi_or_console(command.text));
        print_(reply.console);
        reply.require();
        co_return;
    } catch (const std::exception& error) {
        failure = fmt::format("The setup command '{}' failed: {}", command.text, error.what());
    }
    if (!command.may_fail)
        throw Error(ErrorId::launch_failed, failure + R"( Correct it, or give it "ignoreFailures": true.)");
    print_(failure + "\n");
}

Task<bool> Loader::ask_for_printf_flushing() {
    const std::optional<mi::Command> needed = setup_.flush_printf();
    if (!needed) co_return true;
    const mi::Command& command = *needed;
    const link::Reply reply = co_await channel_.send_quietly(command);
    co_return !reply.failed();
}

Task<> Loader::load_program() {
    const std::vector<link::Reply> replies = co_await channel_.send(load_commands(target_));
    for (const link::Reply& reply : replies) reply.require();
}

Task<> Loader::start_probes() {
    if (!setup_.has_probes()) co_return;
    const bool is_exact = target_.gpu_options.search == backend::SearchMode::exact;
    const mi::Command command = backend::probe_command(
        "start", {{"without-helper", mi::quote(why_no_helper(target_))},
                  {"without-probes", mi::quote(is_exact ? "" : "'gpuSearch' asks for that")},
                  {"child", backend::spell_number(target_.is_child ? target_.process.value_or(0) : 0)}});
    co_await channel_.send(command, link::Effect::unrecorded);
}

Task<> Loader::load_symbols() {
    if (target_.program.empty()) co_return;
    if (target_.through_pipe && !target_.directory.empty())
        channel_.post(mi::commands::change_directory(target_.directory), link::Effect::control);
    const link::Reply reply =
        co_await channel_.send(mi::commands::load_program(target_.program), link::Effect::control);
    reply.require();
}

Task<> Loader::connect() {
    co_await load_symbols();
    const std::optional<int> process = target_.process;
    const mi::Command command = mi::commands::select_target(process ? "extended-remote" : "remote", target_.remote);
    const link::Reply connected = co_await channel_.send(command, link::Effect::control);
    if (connected.failed()) {
        throw Error(ErrorId::launch_failed,
                    fmt::format("Cannot connect to {}: {} Start {} there, and check 'remote'.", target_.remote,
                                connected.record.error_message(), backend::server_names()));
    }
    if (!process) co_return;
    const link::Reply attached = co_await channel_.send(mi::commands::attach(*process), link::Effect::control);
    if (attached.failed())
        throw Error(ErrorId::launch_failed, describe_failed_attach(*process, attached.record.error_message()));
}

Task<Loader::CoreDump> Loader::open_core() {
    if (target_.core_file.empty()) co_return co_await open_host_core(target_.host_core_file);
    // Through a pipe, nobody has seen which kind a lone dump is.
    const bool may_be_hosts = target_.through_pipe && target_.host_core_file.empty() && !target_.program.empty();
    try {
        co_return co_await open_gpu_core();
    } catch (const Error&) {
        if (!may_be_hosts) throw;
    }
    co_return co_await open_host_core(target_.core_file);
}

Task<Loader::CoreDump> Loader::open_gpu_core() {
    CoreDump dump{.has_host_threads = !target_.host_core_file.empty()};
    const mi::Command command = setup_.open_core(target_.core_file, target_.host_core_file);
    if (dump.has_host_threads) co_await load_symbols();
    try {
        const link::Reply reply = co_await channel_.send(command, link::Effect::control);
        dump.results = reply.require();
    } catch (const Error& error) {
        // A dump that is cut short can even crash the debugger.
        const std::string_view why =
            setup_.why_unopened(error.what())
                .value_or("Either the dump is damaged, or it needs a debugger as new as the driver that wrote it.");
        throw Error(ErrorId::launch_failed,
                    fmt::format("The debugger cannot open {}. {}\n{}", target_.core_file, why, error.what()));
    }
    if (!stops_.read_place(dump.results) && !mi::read_stop(dump.results).gpu_exception)
        throw Error(ErrorId::launch_failed, "The core dump " + target_.core_file + " holds no running GPU thread.");
    dump.stop = interpret_stop(dump.results, stops_, false);
    co_return dump;
}

Task<Loader::CoreDump> Loader::open_host_core(std::string path) {
    co_await load_symbols();
    link::Reply reply = co_await channel_.send_quietly(mi::commands::select_target("core", path));
    // Since gdb 15 the name is read as a shell would read it. Before that, it is taken as it stands.
    const std::string escaped = mi::commands::escape_file_name(path);
    if (reply.failed() && escaped != path)
        reply = co_await channel_.send_quietly(mi::commands::select_target("core", escaped));
    if (reply.failed()) {
        throw Error(ErrorId::launch_failed,
                    fmt::format("The debugger cannot open {}: {}{}", path, reply.record.error_message(),
                                escaped != path ? " Try a path with no spaces or quotes in it." : ""));
    }
    // The dump may be of another program.
    for (std::size_t at = reply.console.find("warning: "); at != std::string::npos;
         at = reply.console.find("warning: ", at + 1))
        print_(reply.console.substr(at, reply.console.find('\n', at) - at) + "\n");
    CoreDump dump{.stop = stop_of_host_core(reply.console), .has_host_threads = true};
    const std::optional<mi::Value> on_gpu = co_await stops_.study_core(channel_, reply.console);
    if (on_gpu) dump = {interpret_stop(*on_gpu, stops_, false), *on_gpu, true};
    co_return dump;
}

std::string describe_failed_attach(int process, std::string_view said) {
    std::string text = fmt::format("Cannot attach to process {}: {}", process, mi::trim(said));
    if (said.find("not permitted") != std::string_view::npos) {
        text +=
            " It must be your own, with no other debugger on it. If it is, run 'sudo sysctl "
            "kernel.yama.ptrace_scope=0'; "
            "in a container, add --cap-add=SYS_PTRACE.";
    }
    return text;
}

}  // namespace gpudap::debugger
