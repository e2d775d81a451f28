#include "os/terminal_relay.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <filesystem>
#include <sstream>
#include <utility>

#include "os/socket.hpp"

namespace gpudap::os {
namespace {

/// The user's shell has to start first, with all its plug-ins.
constexpr std::chrono::seconds terminal_patience{30};
constexpr std::size_t largest_screen_backlog = std::size_t{1} << 20;
constexpr std::string_view relay_socket_name = "terminal";
constexpr std::string_view end_of_file_key = "\x04";

/// While this object lives, every key goes straight through, as the program's terminal does the echoing and the line
/// editing.
class RawMode {
public:
    RawMode() : is_terminal_(::tcgetattr(STDIN_FILENO, &original_) == 0) {
        termios raw = original_;
        ::cfmakeraw(&raw);
        if (is_terminal_) ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    RawMode(const RawMode&) = delete;
    RawMode& operator=(const RawMode&) = delete;
    ~RawMode() {
        if (is_terminal_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &original_);
    }

private:
    termios original_{};
    bool is_terminal_;
};

TerminalSize size_of_this_terminal() {
    winsize window{};
    if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0) return {};
    return {window.ws_row, window.ws_col};
}

}  // namespace

TerminalRelay::TerminalRelay(EventLoop& loop)
    : loop_(loop),
      listener_(listen_on_path(folder_ / relay_socket_name)),
      arrivals_(loop, listener_.get()),
      patience_(loop) {
    arrivals_.when_readable([this] { accept(); });
    patience_.start(terminal_patience, [this] { give_up(); });
}

std::vector<std::string> TerminalRelay::command() const {
    return {std::filesystem::read_symlink("/proc/self/exe"), "terminal", folder_ / relay_socket_name};
}

Task<bool> TerminalRelay::connected() {
    co_await settled_.pass();
    patience_.cancel();
    // The caller may destroy the reader that woke us.
    co_await loop_.yield();
    co_return size_.has_value();
}

void TerminalRelay::accept() {
    Descriptor connection = accept_connection(listener_);
    if (!connection.is_open()) return;
    screen_.emplace(loop_, duplicate(connection.get()), [this] { hold_program(false); });
    keys_.emplace(loop_, std::move(connection)).start([this](std::string_view bytes) { on_keys(bytes); });
}

void TerminalRelay::on_keys(std::string_view bytes) {
    unread_ += bytes;
    if (const std::size_t end = unread_.find('\n'); !size_ && end != std::string::npos) {
        TerminalSize size;
        std::istringstream(unread_.substr(0, end)) >> size.rows >> size.columns;
        size_ = size;
        unread_.erase(0, end + 1);
        settled_.open();
    }
    if (terminal_ != nullptr) terminal_->type(std::exchange(unread_, {}));
}

void TerminalRelay::serve(Terminal* terminal) {
    terminal_ = terminal;
    if (terminal == nullptr) return;
    terminal->make_interactive(size_.value_or(TerminalSize{}));
    terminal->type(std::exchange(unread_, {}));
}

void TerminalRelay::show(std::string_view bytes) {
    if (!screen_) return;
    screen_->write(bytes);
    if (screen_->backlog() > largest_screen_backlog) hold_program(true);
}

void TerminalRelay::hold_program(bool held) {
    if (terminal_ != nullptr) terminal_->output().hold(held);
}

void relay_this_terminal(const std::string& socket_path) {
    const Descriptor connection = connect_to_path(socket_path);
    const RawMode raw;
    EventLoop loop;
    bool over = false;
    Reader keys(loop, duplicate(STDIN_FILENO));
    Reader from_program(loop, duplicate(connection.get()));
    Writer to_program(loop, duplicate(connection.get()));
    Writer screen(loop, duplicate(STDOUT_FILENO), [&] {
        from_program.hold(false);
        if (over) loop.stop();
    });

    const TerminalSize size = size_of_this_terminal();
    to_program.write(fmt::format("{} {}\n", size.rows, size.columns));
    keys.start([&](std::string_view bytes) { to_program.write(bytes); }, [&] { to_program.write(end_of_file_key); });
    from_program.start(
        [&](std::string_view bytes) {
            screen.write(bytes);
            from_program.hold(screen.backlog() > 0);
        },
        [&] {
            over = true;
            if (screen.backlog() == 0) loop.stop();
        });
    loop.run();
}

}  // namespace gpudap::os
