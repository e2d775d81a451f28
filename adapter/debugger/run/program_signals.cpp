#include "debugger/run/program_signals.hpp"

#include <algorithm>
#include <utility>

#include "base/words.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

bool is_survived_by(const std::optional<os::ProcessSignals>& process, const std::string& name) {
    // If such a signal does kill the program, its exit tells of that.
    if (!process) return !is_crash(name);
    const int number = signal_number(name);
    return process->caught.has(number) || process->ignored.has(number) ||
           is_one_of(name, {"SIGCHLD", "SIGCONT", "SIGTSTP", "SIGTTIN", "SIGTTOU", "SIGURG", "SIGWINCH"});
}

}  // namespace

bool is_crash(std::string_view signal_name) {
    return is_one_of(signal_name, {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS"});
}

void ProgramSignals::note_users_command(const std::string& line) {
    if (line.find("handle ") == std::string::npos) return;
    users_commands_.push_back(lower_case(line) + " ");
    reserve_sigstop();
}

bool ProgramSignals::is_users(const std::string& signal_name) const {
    return std::ranges::any_of(users_commands_, [word = " " + lower_case(signal_name) + " "](const std::string& line) {
        // To the debugger, `all` means all but those that it uses itself.
        return line.find(word) != std::string::npos ||
               (line.find(" all ") != std::string::npos && !is_one_of(word, {" sigint ", " sigtrap "}));
    });
}

void ProgramSignals::handle(const std::string& arguments) {
    channel_.post({.command = mi::commands::console("handle " + arguments),
                   .effect = link::Effect::unrecorded,
                   .captures_console = true});
}

void ProgramSignals::on_halt() {
    is_survived_ = false;
    if (!passed_once_.empty()) handle(std::exchange(passed_once_, {}) + " nopass");
}

// The kernel sends Ctrl-C, and so names no sender. In doubt the signal counts as the debugger's, which harms nothing.
Task<bool> ProgramSignals::is_sent_by_debugger_or_terminal(std::optional<os::ProcessSignals> process) {
    const link::Reply reply =
        co_await channel_.send_quietly(mi::commands::evaluate("$_siginfo._sifields._kill.si_pid"));
    const std::string text = reply.record.results["value"].text();
    const pid_t sender = mi::to_number<pid_t>(text, text.starts_with("0x") ? 16 : 10).value_or(0);
    co_return !process || sender == 0 || sender == process->tracer;
}

Task<> ProgramSignals::judge(Halt& halt, const Motion& motion, mi::ThreadId receiver) {
    const std::string name = halt.stop.signal.name;
    const bool is_on_gpu = std::holds_alternative<GpuThread>(halt.stop.thread);
    if (!name.starts_with("SIG") || name == "SIGSTOP" || (is_on_gpu && is_crash(name))) co_return;
    // A debugger may move to the GPU at a signal, and can tell nothing of the process from there.
    if (is_on_gpu) co_await selection_.try_select(receiver);

    // The debugger reads this for us, since the program may be on another machine.
    const link::Reply status = co_await channel_.send_quietly(mi::commands::console("info proc status"));
    const std::optional<os::ProcessSignals> process = os::parse_process_signals(status.console);
    if (name == "SIGINT") {
        const bool is_pause = co_await is_sent_by_debugger_or_terminal(process);
        if (is_pause) co_return;
        halt.stop.show_signal();
    }
    if (is_on_gpu) halt.stop.thread = receiver;
    is_survived_ = is_survived_by(process, name);
    if (is_users(name)) co_return;
    // With no handler, a SIGTRAP is a breakpoint that was written into the program.
    if (name == "SIGINT" || (name == "SIGTRAP" && is_survived_)) {
        passed_once_ = name;
        handle(name + " pass");
    }
    halt.is_hidden = is_survived_ && !is_crash(name) && motion.is_plain_run();
}

}  // namespace gpudap::debugger
