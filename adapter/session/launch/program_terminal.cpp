#include "session/launch/program_terminal.hpp"

#include <fmt/format.h>

#include <utility>

namespace gpudap::session {

Task<> ProgramTerminal::connect(LaunchConfig& config, os::Terminal* terminal, bool client_has_terminal) {
    const ConsoleKind kind = std::exchange(config.console, ConsoleKind::debug_console);
    if (!config.target.is_started_by_us()) co_return;
    if (terminal != nullptr && client_has_terminal && !relay_) {
        relay_ = std::make_unique<os::TerminalRelay>(loop_);
        events_.send(
            TerminalWanted{kind == ConsoleKind::external_terminal, config.target.directory, relay_->command()});
        const bool connected = co_await relay_->connected();
        if (!connected) relay_.reset();
    }
    if (relay_ && terminal != nullptr) {
        relay_->serve(terminal);
        config.console = kind;
        co_return;
    }
    config.warnings.push_back(
        fmt::format("{}, so the program's output comes here. Give it input with '<' in 'args'.",
                    config.pipe ? "A pipe carries no terminal" : "The editor has opened no terminal"));
}

void ProgramTerminal::disconnect() {
    if (relay_) relay_->serve(nullptr);
}

void ProgramTerminal::stop_waiting() {
    if (relay_) relay_->give_up();
}

void ProgramTerminal::show(std::string_view bytes) {
    if (relay_) relay_->show(bytes);
}

}  // namespace gpudap::session
