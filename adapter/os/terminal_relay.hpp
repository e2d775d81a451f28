// The relay joins the program's terminal to one that the editor opens. `gpu-dap terminal SOCKET` runs over there, sends
// its size as a line of "ROWS COLUMNS", and then passes bytes both ways.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "os/stream.hpp"
#include "os/terminal.hpp"

namespace gpudap::os {

class TerminalRelay {
public:
    /// Throws Error if the socket cannot be made.
    explicit TerminalRelay(EventLoop& loop);

    /// Gives the command that the editor must run.
    std::vector<std::string> command() const;
    /// Gives false if nothing connects in good time, or after `give_up`.
    Task<bool> connected();
    void give_up() { settled_.open(); }

    /// Keys go to this terminal from now on. With null, they wait for the next one.
    void serve(Terminal* terminal);
    void show(std::string_view bytes);

private:
    void accept();
    void on_keys(std::string_view bytes);
    void hold_program(bool held);

    EventLoop& loop_;
    PrivateFolder folder_;
    Descriptor listener_;
    Watch arrivals_;
    Timer patience_;
    Gate settled_;
    std::optional<Reader> keys_;
    std::optional<Writer> screen_;
    std::optional<TerminalSize> size_;
    /// These bytes came while the size was incomplete, or while there was no terminal to type them in.
    std::string unread_;
    Terminal* terminal_ = nullptr;
};

/// Runs the editor's end of the relay until the session is over. Throws Error if there is no session.
void relay_this_terminal(const std::string& socket_path);

}  // namespace gpudap::os
