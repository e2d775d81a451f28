#include "link/far_interrupts.hpp"

#include <fmt/format.h>

#include "mi/commands.hpp"

namespace gpudap::link {
namespace {

// If a setup command has connected to a server, the id is not of this machine, and may be any other process's.
constexpr std::string_view signal_script =
    R"(shell p=/proc/{0}; signal=STOP; {1}grep -qs "^TracerPid:[[:space:]]*$PPID\$" $p/status && kill -$signal {0})";

// This is `os::is_held_by_tracer` and `os::may_take_unseen_by_tracer`. SIGINT is the second bit of the mask, and
// `rt_sigtimedwait` is system call 128 on x86-64 and 137 on Arm.
constexpr std::string_view sigint_if_unseen =
    "blocks() { grep -qs '^SigBlk:.*[2367abef]$' $p/status; }; "
    "! grep -qs '^State:.t' $p/status || blocks || grep -Eqs '^1(28|37) ' $p/syscall || blocks || signal=INT; ";

}  // namespace

mi::Command FarInterrupts::interrupt(pid_t program, bool may_step_on_gpu) {
    is_pending_ = is_being_sent_ = true;
    return mi::commands::console(fmt::format(signal_script, program, may_step_on_gpu ? sigint_if_unseen : ""));
}

void FarInterrupts::on_line(std::string_view line) {
    if (line.substr(0, line.find(',')).ends_with("^done")) is_being_sent_ = false;
    const bool is_halt_for_it =
        line.starts_with("*stopped") && (line.find(R"(signal-name="SIGSTOP")") != std::string_view::npos ||
                                         line.find(R"(signal-name="SIGINT")") != std::string_view::npos);
    if ((is_halt_for_it && !is_being_sent_) || line.starts_with("=thread-group-exited")) is_pending_ = false;
}

}  // namespace gpudap::link
