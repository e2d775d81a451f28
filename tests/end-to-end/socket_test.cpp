#include <netinet/in.h>

#include <csignal>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "end-to-end/sessions.hpp"
#include "os/socket.hpp"

namespace gpudap::test {
namespace {

const std::string threads_request = protocol::frame(R"({"seq":1,"type":"request","command":"threads"})");

/// Sends `bytes` as `user`, and gives what comes back first: nothing if the connection is dropped.
std::string first_answer(const std::string& place, const std::string& bytes, uid_t user = ::geteuid()) {
    const uid_t own = ::geteuid();
    REQUIRE(::seteuid(user) == 0);
    Descriptor connection;
    if (place.starts_with('/')) {
        connection = os::connect_to_path(place);
    } else {
        connection = Descriptor(::socket(AF_INET, SOCK_STREAM, 0));
        const sockaddr_in address{
            AF_INET, htons(static_cast<std::uint16_t>(std::stoi(place))), {htonl(INADDR_LOOPBACK)}};
        CHECK(::connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    }
    REQUIRE(::seteuid(own) == 0);
    ::send(connection.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    std::string answer(4096, '\0');
    answer.resize(
        static_cast<std::size_t>(std::max<ssize_t>(::read(connection.get(), answer.data(), answer.size()), 0)));
    return answer;
}

struct Listening : TemporaryFolder, Background {
    /// A path, or a port's number.
    std::string place;

    explicit Listening(bool on_port)
        : Background({built("gpu-dap"), on_port ? "--port" : "--socket", on_port ? "0" : *this / "dap"}),
          place(rest_of_line(on_port ? "Listening on 127.0.0.1:" : "Listening on ")) {}
};

}  // namespace

TEST_CASE("sockets: one client after another is served, and what does not start as DAP is dropped") {
    const Listening server(GENERATE(true, false));
    CHECK_THAT(first_answer(server.place, threads_request), has(R"("success":true)"));
    CHECK(first_answer(server.place, "POST / HTTP/1.1\r\n" + threads_request).empty());
    CHECK(first_answer(server.place, "G").empty());
    CHECK_THAT(first_answer(server.place, threads_request), has(R"("success":true)"));
}

TEST_CASE("sockets: another user is turned away, even where the file's mode would let them in") {
    need_root("connect as another user");
    constexpr uid_t nobody_user = 65534;
    const bool on_port = GENERATE(true, false);
    Listening server(on_port);
    std::filesystem::permissions(server.path(), std::filesystem::perms::all);
    if (!on_port) std::filesystem::permissions(server.place, std::filesystem::perms::all);
    CHECK(first_answer(server.place, threads_request, nobody_user).empty());
    server.wait_for("refused a connection");
}

TEST_CASE("sockets: a port is open to loopback alone") {
    const Listening server(true);
    std::ostringstream listener;
    listener << "0100007F:" << std::uppercase << std::hex << std::setw(4) << std::setfill('0')
             << std::stoi(server.place) << " 00000000:0000 0A";
    CHECK_THAT(run({"cat", "/proc/net/tcp"}).output, has(listener.str()));
    CHECK_THAT(run({built("gpu-dap"), "--port", server.place}).errors, has("already in use"));
}

TEST_CASE("sockets: the file is private, replaces only a dead socket, and is removed at the end") {
    namespace fs = std::filesystem;
    const Listening server(false);
    CHECK((fs::status(server.place).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none);
    CHECK(run({built("gpu-dap"), "--socket", server.place}).exit_code == 2);
    write_text(server / "file", "precious");
    CHECK(run({built("gpu-dap"), "--socket", server / "file"}).exit_code == 2);
    CHECK(read_text(server / "file") == "precious");

    ::kill(server.pid(), SIGKILL);
    REQUIRE(survivors_of({server.pid()}) == nobody);
    Background second({built("gpu-dap"), "--socket", server.place});
    second.wait_for("Listening");
    ::kill(second.pid(), SIGTERM);
    REQUIRE(survivors_of({second.pid()}) == nobody);
    CHECK_FALSE(fs::exists(server.place));
}

}  // namespace gpudap::test
