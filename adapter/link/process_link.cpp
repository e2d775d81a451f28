#include "link/process_link.hpp"

#include <utility>

#include "link/far_warden.hpp"
#include "mi/commands.hpp"
#include "os/detached_process.hpp"
#include "os/leftover_watchpoints.hpp"

namespace gpudap::link {
namespace {

constexpr std::chrono::seconds exit_patience{1};

constexpr std::string_view lost_hold =
    "The debugger has lost hold of the program, as gdb can when a thread calls exec or exit just as another starts. "
    "That is a matter of chance, so run it again.\n";

constexpr std::string_view traps_removed =
    os::can_disable_watchpoints ? "\nIts breakpoints have been taken out of the program."
                                : "\nIts breakpoints have been taken out of the program, but for any on data.";
constexpr std::string_view far_traps_removed =
    "\nOn x86-64, its breakpoints on code are taken out of the program within a second. The program dies of SIGTRAP if "
    "it reaches one first.";
constexpr std::string_view traps_remain =
    "\nAny breakpoints that it had set remain in the program, which will die of SIGTRAP at the first that it reaches.";

constexpr std::string_view unanswered_interrupt =
    "The debugger has not answered the request to halt. It cannot be interrupted while it tests a condition in a "
    "kernel, or while it steps a GPU thread over a barrier or a call that has yet to end. Wait, or stop debugging.\n";

os::Ward ward_for(const DebuggerCommand& command, const os::Terminal& terminal) {
    // ssh may leave a shared connection behind on purpose.
    if (command.pipe) return {};
    return {os::Ward::Kind::debugger, terminal.path(), command.is_interactive, command.process};
}

}  // namespace

ProcessLink::ProcessLink(EventLoop& loop, const DebuggerCommand& command)
    : through_pipe_(command.pipe.has_value()),
      attaches_(command.attaches),
      uses_server_(command.uses_server),
      attach_and_detach_(attach_and_detach(command)),
      end_far_debugger_(end_far_debugger(command)),
      terminal_(loop),
      process_(command_line(command, terminal_.path()), local_environment(command),
               command.pipe ? command.pipe->directory : "", command.attaches ? SIGTERM : SIGKILL,
               ward_for(command, terminal_)),
      commands_(loop, process_.take_input()),
      replies_(loop, process_.take_output()),
      errors_(loop, process_.take_errors()),
      exit_deadline_(loop),
      watchdog_(loop, local_debugger(), *this),
      program_(local_debugger()) {
    if (!command.is_interactive) first_output_.emplace();
    if (const std::string input = first_input(command); !input.empty()) commands_.write(input);
}

void ProcessLink::start(Link::Listener& listener) {
    listener_ = &listener;
    replies_.start([this](std::string_view bytes) { receive(bytes); }, [this] { finish(); });
    errors_.start([this](std::string_view bytes) {
        if (finished_) return;
        if (through_pipe_ && debugger_has_spoken_) {
            listener_->on_program_output(bytes);
        } else {
            listener_->on_notice(bytes);
        }
    });
    terminal_.output().start([this](std::string_view bytes) { receive_from_terminal(bytes); });
}

// As gdb starts the program, it writes a warning there that it cannot make the terminal the program's controlling one.
void ProcessLink::receive_from_terminal(std::string_view bytes) {
    if (finished_) return;
    if (!first_output_) {
        listener_->on_program_output(bytes);
        return;
    }
    constexpr std::string_view opening = "&\"";
    const std::string text = first_output_->append(bytes);
    const std::size_t line_end = text.find('\n');
    const bool is_warning = opening.starts_with(text.substr(0, opening.size()));
    if (is_warning && line_end == std::string::npos) return;
    first_output_.reset();
    if (const std::string rest = text.substr(is_warning ? line_end + 1 : 0); !rest.empty())
        listener_->on_program_output(rest);
}

void ProcessLink::spare_program() {
    spares_descendants_ = true;
    process_.spare_descendants();
}

void ProcessLink::abort_command() const {
    if (!through_pipe_) process_.signal(SIGINT);
}

void ProcessLink::rouse() {
    watchdog_.ignore_stalls();
    process_.signal(SIGCONT);
}

mi::Command ProcessLink::interrupt(mi::Command debuggers_own) {
    if (const std::optional<pid_t> program = program_.id(); program && through_pipe_ && !uses_server_)
        return far_interrupts_.interrupt(*program, may_step_on_gpu_);
    // The debugger must still answer, so it gets a command that changes nothing.
    return program_.try_to_interrupt(may_step_on_gpu_) ? mi::commands::set("confirm off") : std::move(debuggers_own);
}

void ProcessLink::send(mi::Token first_token, std::span<const Request> requests) {
    std::string batch;
    for (const Request& request : requests) {
        watchdog_.on_sent(first_token, request.effect);
        if (request.effect == Effect::step) may_step_on_gpu_ = sees_gpu_;
        if (request.effect == Effect::proceed) may_step_on_gpu_ = false;
        batch += std::to_string(first_token++);
        batch += request.effect == Effect::interrupt ? interrupt(request.command).text() : request.command.text();
        batch += '\n';
    }
    commands_.write(batch);
}

void ProcessLink::close() {
    if (finished_) return;
    rouse();
    if (through_pipe_ && spares_descendants_) commands_.write(dismiss_far_warden().text() + "\n");
    commands_.write(mi::commands::exit().text() + "\n");
    exit_deadline_.start(exit_patience, [this] {
        if (end_far_debugger_) os::start_detached(*end_far_debugger_);
        finish();
    });
}

void ProcessLink::on_silent_interrupt() {
    const bool is_listening = may_step_on_gpu_ && !watchdog_.is_owed_an_answer();
    if (is_listening) listener_->on_step_ignores_interrupt();
    if (!is_listening) listener_->on_notice(unanswered_interrupt);
}

void ProcessLink::on_lost_hold() {
    listener_->on_notice(lost_hold);
    finish();
}

void ProcessLink::receive(std::string_view bytes) {
    if (finished_) return;
    lines_.feed(bytes);
    while (const std::optional<std::string_view> line = lines_.next()) {
        watchdog_.on_line(*line);
        program_.on_line(*line);
        far_interrupts_.on_line(*line);
        // What a program leaves behind when all has gone well is meant to live on.
        if (line->starts_with(R"(*stopped,reason="exited-normally")")) spare_program();
        if (line->starts_with("*stopped")) program_output().drain();
        if (!debugger_has_spoken_ && line->find('^') != std::string_view::npos) {
            errors_.drain();
            debugger_has_spoken_ = true;
        }
        listener_->on_line(*line);
    }
}

/// Gives the reason to tell the user.
std::string ProcessLink::end_debugger() {
    const bool leaves_program = attaches_ && program_.id();
    // This comes first, since a program that a frozen debugger holds runs on as soon as that is killed.
    const bool is_mended = leaves_program && program_.remove_traps();
    const std::string reason = (through_pipe_ ? "The pipe to the debugger " : "The debugger ") +
                               os::describe_exit_status(process_.end()) + ".";
    // The GPU stays as the dead debugger has left it, until another lets go in good order.
    if (leaves_program && sees_gpu_ && attach_and_detach_) os::start_detached(*attach_and_detach_);
    if (leaves_program && through_pipe_ && !uses_server_) return reason + std::string(far_traps_removed);
    return leaves_program ? reason + std::string(is_mended ? traps_removed : traps_remain) : reason;
}

void ProcessLink::finish() {
    if (finished_) return;
    const std::string reason = end_debugger();
    // A record that is cut between two fields would pass for a whole one.
    constexpr std::size_t longest_last_words = 1000;
    if (!lines_.rest().empty()) listener_->on_notice(std::string(lines_.rest().substr(0, longest_last_words)) + "\n");
    watchdog_.stop();
    terminal_.output().drain();
    errors_.drain();
    finished_ = true;
    exit_deadline_.cancel();
    if (spares_descendants_) terminal_.outlive_adapter();
    listener_->on_closed(reason);
}

}  // namespace gpudap::link
