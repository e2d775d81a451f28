#include "link/process_link.hpp"

#include <cstdlib>

#include "mi/commands.hpp"

namespace gpudap::link {
namespace {

constexpr std::chrono::seconds interrupt_patience{2};
constexpr std::chrono::seconds exit_patience{1};

constexpr std::string_view unanswered_interrupt =
    "The debugger has not answered the pause. It cannot be interrupted while it tests a condition in a kernel, or "
    "while it steps a thread past a barrier that another thread never reaches. Wait, or stop debugging.\n";

std::vector<std::string> command_line(const std::string& path, const std::vector<std::string>& arguments,
                                      const Terminal& terminal) {
    std::vector<std::string> line{path, "--quiet", "--interpreter=mi3", "--tty=" + terminal.path()};
    line.insert(line.end(), arguments.begin(), arguments.end());
    return line;
}

std::map<std::string, std::string> environment_for(const std::string& debugger_path) {
    const char* const inherited = std::getenv("PATH");
    const std::string path = inherited != nullptr ? inherited : "/usr/bin:/bin";
    // gdb starts the program through $SHELL, and its arguments are quoted for a POSIX one. A GPU debugger looks on
    // PATH for the disassembler that is installed beside it.
    return {{"SHELL", "/bin/sh"}, {"PATH", path + ":" + debugger_path.substr(0, debugger_path.rfind('/'))}};
}

}  // namespace

ProcessLink::ProcessLink(EventLoop& loop, const std::string& debugger_path,
                         const std::vector<std::string>& debugger_arguments)
    : process_(command_line(debugger_path, debugger_arguments, terminal_), environment_for(debugger_path)),
      commands_(loop, process_.take_input()),
      replies_(loop, process_.take_output()),
      errors_(loop, process_.take_errors()),
      program_output_(loop, terminal_.take_output()),
      interrupt_deadline_(loop),
      exit_deadline_(loop) {}

void ProcessLink::start(Listener& listener) {
    listener_ = &listener;
    replies_.start([this](std::string_view bytes) { receive(bytes); }, [this] { finish(); });
    errors_.start([this](std::string_view bytes) {
        if (!finished_) listener_->on_notice(bytes);
    });
    program_output_.start([this](std::string_view bytes) {
        if (!finished_) listener_->on_program_output(bytes);
    });
}

void ProcessLink::send(mi::Token first_token, std::span<const Request> requests) {
    std::string batch;
    for (const Request& request : requests) {
        batch.append(std::to_string(first_token++)).append(request.command.text()).append("\n");
        if (request.effect == Effect::interrupt) {
            interrupt_deadline_.start(interrupt_patience, [this] { listener_->on_notice(unanswered_interrupt); });
        }
    }
    commands_.write(batch);
}

void ProcessLink::close() {
    if (finished_) return;
    commands_.write(mi::commands::exit().text() + "\n");
    exit_deadline_.start(exit_patience, [this] { finish(); });
}

void ProcessLink::receive(std::string_view bytes) {
    if (finished_) return;
    lines_.feed(bytes);
    deliver_lines();
}

void ProcessLink::deliver_lines() {
    while (const std::optional<std::string_view> line = lines_.next()) {
        if (line->starts_with("*stopped")) {
            interrupt_deadline_.cancel();
            program_output_.drain();
        }
        listener_->on_line(*line);
    }
}

void ProcessLink::finish() {
    if (finished_) return;
    const int status = process_.end();
    lines_.finish();
    deliver_lines();
    program_output_.drain();
    errors_.drain();
    finished_ = true;
    interrupt_deadline_.cancel();
    exit_deadline_.cancel();
    listener_->on_closed("The debugger " + describe_exit_status(status) + ".");
}

}  // namespace gpudap::link
