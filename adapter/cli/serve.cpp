#include "cli/serve.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/exit_code.hpp"
#include "dap/server.hpp"
#include "os/stream.hpp"
#include "protocol/framing.hpp"

namespace gpudap::cli {
namespace {

/// Past this much unsent, the program's output is left unread until the client catches up.
constexpr std::size_t largest_backlog_bytes = std::size_t{256} << 10;
/// Past this much, a client that asks and never reads is given up.
constexpr std::size_t hopeless_backlog_bytes = std::size_t{64} << 20;
constexpr std::chrono::seconds last_write_patience{2};

class StreamServer {
public:
    StreamServer(EventLoop& loop, Descriptor input, Descriptor output, std::optional<int> process)
        : loop_(loop),
          reader_(loop, std::move(input)),
          writer_(loop, std::move(output), [this] { on_caught_up(); }),
          last_write_deadline_(loop),
          server_(
              loop, [this](const std::string& message) { send(message); }, [this] { on_finished(); },
              session::user_connector(process)) {}

    void require_length_first() { frames_.require_length_first(); }

    int run() {
        reader_.start([this](std::string_view bytes) { receive(bytes); }, [this] { server_.end_of_input(); });
        writer_.when_broken([this] { hang_up(); });
        loop_.run();
        if (writer_.backlog() + unsent_bytes_ > 0)
            fmt::print(stderr, "gpu-dap: the client has not read the last {} bytes.\n",
                       writer_.backlog() + unsent_bytes_);
        return exit_code_;
    }

private:
    void receive(std::string_view bytes) {
        frames_.feed(bytes);
        try {
            while (const std::optional<std::string> body = frames_.next()) server_.receive(*body);
        } catch (const protocol::FramingError& error) {
            fmt::print(stderr, "gpu-dap: the input is not DAP: {}\n", error.what());
            exit_code_ = exit_bad_input;
            hang_up();
        }
    }

    void hang_up() {
        reader_.hold(true);
        server_.end_of_input();
    }

    void send(const std::string& message) {
        if (unsent_bytes_ > 0 || writer_.backlog() > hopeless_backlog_bytes) {
            if (unsent_bytes_ == 0) loop_.post([this] { hang_up(); });
            unsent_bytes_ += message.size();
            exit_code_ = exit_bad_input;
            return;
        }
        writer_.write(protocol::frame(message));
        if (writer_.backlog() > largest_backlog_bytes) server_.hold_program_output(true);
    }

    void on_caught_up() {
        server_.hold_program_output(false);
        if (finished_) loop_.stop();
    }

    void on_finished() {
        finished_ = true;
        reader_.hold(true);
        if (writer_.backlog() == 0) loop_.stop();
        stop_when_client_stops_reading();
    }

    void stop_when_client_stops_reading() {
        last_write_deadline_.start(last_write_patience, [this, unread = writer_.backlog()] {
            if (writer_.backlog() < unread) {
                stop_when_client_stops_reading();
            } else {
                loop_.stop();
            }
        });
    }

    EventLoop& loop_;
    os::Reader reader_;
    os::Writer writer_;
    Timer last_write_deadline_;
    protocol::FrameReader frames_;
    dap::Server server_;
    bool finished_ = false;
    std::size_t unsent_bytes_ = 0;
    int exit_code_ = exit_success;
};

}  // namespace

int serve_stdio(std::optional<int> process) {
    if (::isatty(STDIN_FILENO) != 0) {
        fmt::print(stderr,
                   "gpu-dap is waiting for DAP on stdin; an editor normally starts it. See 'gpu-dap --help'.\n");
    }
    EventLoop loop;
    StreamServer server(loop, duplicate(STDIN_FILENO), duplicate(STDOUT_FILENO), process);
    return server.run();
}

int serve_connection(const Descriptor& connection, std::optional<int> process) {
    EventLoop loop;
    StreamServer server(loop, duplicate(connection.get()), duplicate(connection.get()), process);
    server.require_length_first();
    return server.run();
}

}  // namespace gpudap::cli
