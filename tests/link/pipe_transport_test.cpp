#include "link/pipe_transport.hpp"

#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("pipe transport: the command goes as one string or as words, as the program takes it") {
    using Words = std::vector<std::string>;
    const Words command{"gdb", "a b"};
    const auto wrap = [&command](const std::string& program, const Words& arguments, bool quotes = true) {
        return link::PipeTransport{.program = program, .arguments = arguments, .quotes_command = quotes}.wrap(command);
    };
    CHECK(wrap("ssh", {"host"}) == Words{"ssh", "host", "'gdb' 'a b'"});
    CHECK(wrap("/bin/docker", {"exec", "-i", "c"}) == Words{"/bin/docker", "exec", "-i", "c", "gdb", "a b"});
    CHECK(wrap("docker", {"sh", "-c"}) == Words{"docker", "sh", "-c", "'gdb' 'a b'"});
    CHECK(wrap("wsl.exe", {"-e"}) == Words{"wsl.exe", "-e", "gdb", "a b"});
    CHECK(wrap("mine", {}, false) == Words{"mine", "gdb", "a b"});
    CHECK(wrap("ssh", {"host", "module load cuda; ${debuggerCommand}"}).back() == "module load cuda; 'gdb' 'a b'");
}

}  // namespace gpudap::test
