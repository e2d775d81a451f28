#include "link/far_interrupts.hpp"

#include <fmt/format.h>

#include "mi/commands.hpp"

namespace gpudap::link {
namespace {

// This is `os::may_take_unseen_by_tracer`. SIGINT is the second bit of the mask, and `rt_sigtimedwait` is system call
// 128 on x86-64 and 137 on Arm.
constexpr std::string_view choosing_script =
    "p=/proc/{0}; blocks() {{ grep -qs '^SigBlk:.*[2367abef]$' $p/status; }}; "
    "if blocks || grep -Eqs '^1(28|37) ' $p/syscall || blocks; then kill -STOP {0}; else kill -INT {0}; fi";

}  // namespace

mi::Command FarInterrupts::interrupt(pid_t program, bool debugger_needs_sigint) {
    is_pending_ = is_being_sent_ = true;
    return mi::commands::console("shell " + (debugger_needs_sigint ? fmt::format(choosing_script, program)
                                                                   : fmt::format("kill -STOP {}", program)));
}

void FarInterrupts::on_line(std::string_view line) {
    if (line.substr(0, line.find(',')).ends_with("^done")) is_being_sent_ = false;
    const bool is_halt_for_it =
        line.starts_with("*stopped") && (line.find(R"(signal-name="SIGSTOP")") != std::string_view::npos ||
                                         line.find(R"(signal-name="SIGINT")") != std::string_view::npos);
    if ((is_halt_for_it && !is_being_sent_) || line.starts_with("=thread-group-exited")) is_pending_ = false;
}

}  // namespace gpudap::link
