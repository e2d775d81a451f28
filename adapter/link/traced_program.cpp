#include "link/traced_program.hpp"

#include <csignal>
#include <utility>
#include <variant>

#include "mi/parser.hpp"
#include "os/leftover_traps.hpp"
#include "os/process_signals.hpp"
#include "os/process_tree.hpp"

namespace gpudap::link {

void TracedProgram::on_line(std::string_view line) {
    if (line.starts_with("=thread-group-exited")) *this = TracedProgram(debugger_);
    if (line.starts_with("=thread-group-started")) {
        const mi::Record record = mi::parse_line(line);
        if (const auto* const started = std::get_if<mi::AsyncRecord>(&record))
            process_ = started->results["pid"].number<pid_t>();
        has_looked_ = false;
    }
    // A program that has only just been forked may not be traced yet.
    const bool has_run = line.starts_with('*') || line.substr(0, line.find(',')).ends_with("^running");
    if (has_run && process_ && debugger_ && !std::exchange(has_looked_, true))
        local_process_ = os::is_traced_from_under(*process_, *debugger_) ? process_ : std::nullopt;
    if (!line.starts_with("*stopped")) return;
    // If another of ours still waits for the whole process, that one is unreported.
    if (local_process_ && line.find(R"(signal-name="SIGSTOP")") != std::string_view::npos)
        has_unreported_sigstop_ = os::signals_of(*local_process_).value_or(os::ProcessSignals()).pending.has(SIGSTOP);
    has_interrupted_ = has_pending_interrupt();
}

bool TracedProgram::try_to_interrupt(bool may_step_on_gpu) {
    has_interrupted_ = true;
    if (!local_process_) return false;
    const bool needs_sigint = may_step_on_gpu && os::is_held_by_tracer(*local_process_) &&
                              !os::may_take_unseen_by_tracer(*local_process_, SIGINT);
    if (needs_sigint) return false;
    has_unreported_sigstop_ = true;
    return ::kill(*local_process_, SIGSTOP) == 0;
}

bool TracedProgram::has_pending_interrupt() const {
    if (!has_interrupted_ || !local_process_) return false;
    // gdb halts each thread with a SIGSTOP of its own. If it has taken ours for that, its own is the one that is left.
    if (has_unreported_sigstop_ && os::is_pending_in_a_thread(*local_process_, SIGSTOP)) return true;
    const os::ProcessSignals signals = os::signals_of(*local_process_).value_or(os::ProcessSignals());
    return signals.pending.has(SIGSTOP) || (signals.pending.has(SIGINT) && !signals.blocked.has(SIGINT));
}

bool TracedProgram::has_died_unreported() const {
    return local_process_ && !os::has_live_thread(*local_process_);
}

bool TracedProgram::remove_traps() const {
    return local_process_ && os::remove_leftover_traps(*local_process_);
}

}  // namespace gpudap::link
