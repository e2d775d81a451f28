// Joins the program's terminal to one that the editor opens. Over there `gpu-dap terminal SOCKET` runs: it sends its
// size as a line of "ROWS COLUMNS", and then passes bytes both ways.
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
    /// Throws Error.
    explicit TerminalRelay(EventLoop& loop);

    /// What the editor must run.
    std::vector<std::string> command() const;
    /// Gives false if nothing connects in good time, or after `give_up`.
    Task<bool> connected();
    void give_up() { settled_.open(); }

    /// Keys go to this terminal from now on. Null for none.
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
    /// What has come while the size was incomplete, or while there was no terminal to type it in.
    std::string unread_;
    Terminal* terminal_ = nullptr;
};

/// The other end. Returns when the session is over; throws Error if there is none.
void relay_this_terminal(const std::string& socket_path);

}  // namespace gpudap::os
