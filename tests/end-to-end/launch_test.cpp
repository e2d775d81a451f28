#include <csignal>
#include <filesystem>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("launch: a host program runs under plain gdb, which is named, and gives its exit code") {
    Host debug("exit", {{"args", "exit 42"}});
    debug.start();
    CHECK(debug.wait_for_exit() == 42);
    debug.take_event("terminated");
    CHECK_THAT(debug.output("console"), has("/gdb, because the program shows no GPU code"));
    CHECK(debug.threads().empty());
    CHECK_THROWS_WITH(debug.stack(1), has("The program has ended"));
    debug.finish();
}

TEST_CASE("launch: configuration may be finished before the launch") {
    Debug debug;
    CHECK(debug.break_at(subject_source(), {subject_line("square")})[0]["verified"] == false);
    debug.start();
    debug.launch({{"program", built("subject")}});
    CHECK(debug.take_event("breakpoint")["breakpoint"]["verified"] == true);
    debug.wait_for_stop();
    CHECK(debug.frame().name == "square");
    debug.finish();
}

TEST_CASE("launch: arguments, environment and folder arrive unchanged, whatever they hold") {
    const TemporaryFolder root;
    const std::string folder = root / "a \"b\" 'c' \\ $d [é]";
    std::filesystem::create_directory(folder);
    std::filesystem::copy(built("subject"), folder + "/pro gram's é");
    std::vector<std::string> texts{"",    " edge ", "two words", "a\"b'c\\", "$HOME `id` ;|&*", "line\n-gdb-exit\nend",
                                   "é=€", "tab\t",  "~",         "#"};
    Json arguments = {"echo"};
    Json environment = {{"HOME", nullptr}, {"odd.name", "kept"}};
    for (const std::string& text : texts) {
        environment["V" + std::to_string(arguments.size())] = text;
        arguments.push_back(text);
    }

    Debug debug(Json::object(), {{"SHELL", "/usr/bin/no-such-fish"}, {"HOME", root.path()}});
    debug.launch({{"program", "pro gram's é"}, {"cwd", folder}, {"args", arguments}, {"env", environment}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    std::string expected_arguments;
    for (std::size_t index = 0; index < texts.size(); ++index) {
        expected_arguments += "arg[" + texts[index] + "]\n";
        CHECK_THAT(debug.output(), has("env[V" + std::to_string(index + 1) + "=" + texts[index] + "]\n"));
    }
    CHECK(debug.output().starts_with(expected_arguments + "env["));
    CHECK_THAT(debug.output(), has("cwd[" + folder + "] tty[1]") && has("env[odd.name=kept]") && !has("env[HOME="));
    CHECK_THAT(debug.output(),
               has("env[SHELL=/usr/bin/no-such-fish]") && has("env[PATH=" + environment_variable("PATH") + "]"));
    debug.finish();
}

TEST_CASE("launch: lone < and > redirect") {
    const TemporaryFolder folder;
    write_text(folder / "in put", "Q");
    Host debug("cat", {{"cwd", folder.path()}, {"args", {"cat", "<", "in put", ">", "out"}}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK(read_text(folder / "out") == "Q");
    debug.finish();
}

TEST_CASE("launch: stopOnEntry stops in main") {
    Host debug("values", {{"stopOnEntry", true}});
    CHECK(debug.run_to_stop()["reason"] == "entry");
    CHECK(debug.frame().name == "main");
    debug.finish();
}

TEST_CASE("launch: what is missing or wrong is named, with the way out") {
    const TemporaryFolder folder;
    const std::string subject = built("subject");
    Debug debug;
    CHECK_THROWS_WITH(debug.request("launch", Json::object()), has("Give 'program'"));
    CHECK_THROWS_WITH(debug.launch({{"program", folder / "gone"}}),
                      has(folder / "gone") && has("no such file") && has("'program'"));
    CHECK_THROWS_WITH(debug.launch({{"program", folder.path()}}), has("it is a folder"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject_source()}}), has("not an executable"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject}, {"cwd", folder / "gone"}}), has("'cwd'"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject}, {"debuggerPath", "gone-gdb"}}),
                      has("gone-gdb") && has("'debuggerPath'"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject}, {"debuggerPath", subject_source()}}),
                      has("Permission denied"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject}, {"debugger", "gdb"}, {"env", {{"PATH", folder.path()}}}}),
                      has("Install gdb"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject}, {"debugger", "lldb"}}), has("rocgdb"));
    CHECK_THROWS_WITH(debug.launch({{"coreFile", fixture("cores/hang.cudacore.xz")}}), has("unpack it"));
    CHECK_THROWS_WITH(debug.launch({{"replay", subject_source()}}), has("not a gpu-dap recording"));
    CHECK_THROWS_WITH(debug.request("attach", {{"program", subject}}), has("Give 'pid'"));

    debug.launch({{"program", subject}, {"envfile", "x"}});
    CHECK_THAT(debug.output("stderr"), has("'envfile' is not supported"));
    CHECK_THROWS_WITH(debug.launch({{"program", subject}}), has("already launched"));
    debug.finish();
}

TEST_CASE("launch: a debugger that dies at once is quoted") {
    const TemporaryFolder folder;
    Debug debug;
    CHECK_THROWS_WITH(debug.launch({{"program", built("subject")},
                                    {"debuggerPath", folder.script("gdb", "echo libfoo is missing >&2; exit 127")}}),
                      has("exited with code 127") && has("libfoo is missing"));
    debug.finish();
}

TEST_CASE("launch: a program that cannot start ends the session, with the reason") {
    Host debug("cat", {{"args", "cat < /no/such/input"}});
    CHECK_THROWS_WITH(debug.start(), has("did not start"));
    debug.take_event("terminated");
    debug.wait_for_output("stdout", "/no/such/input");
    debug.finish();
}

TEST_CASE("launch: disconnect does not wait for a debugger that never answers") {
    const TemporaryFolder folder;
    Debug debug;
    const int launch =
        debug.send("launch", {{"program", built("subject")}, {"debuggerPath", folder.script("gdb", "sleep 1000")}});
    const int threads = debug.send("threads");
    debug.wait_for_output("console", "Using");
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    debug.finish();
    CHECK(debug.response_to(launch)["success"] == false);
    CHECK(debug.response_to(threads)["success"] == true);
    CHECK(survivors_of(processes) == nobody);
}

}  // namespace gpudap::test
