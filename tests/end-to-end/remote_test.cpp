#include <csignal>
#include <filesystem>
#include <sstream>

#include "end-to-end/sessions.hpp"
#include "os/socket.hpp"

namespace gpudap::test {
namespace {

/// A real sshd on loopback, with keys of its own, that lets only this user in.
class SshServer {
public:
    SshServer() : port_(std::to_string(os::port_of(os::listen_on_loopback(0)))), server_(command()) {
        server_.wait_for("Server listening");
    }

    Json pipe() const {
        return {{"pipeProgram", "ssh"},
                {"pipeArgs",
                 {"-F", "/dev/null", "-i", folder_ / "user", "-p", port_, "-oBatchMode=yes", "-oLogLevel=ERROR",
                  "-oStrictHostKeyChecking=accept-new", "-oUserKnownHostsFile=" + folder_ / "known", "127.0.0.1"}},
                {"debuggerPath", need_program("gdb")}};
    }

private:
    std::vector<std::string> command() const {
        const std::string sshd = need_program("sshd");
        for (const char* key : {"host", "user"})
            run({need_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder_ / key});
        // As root, it will not start without this folder, which only its service makes.
        if (::geteuid() == 0) std::filesystem::create_directories("/run/sshd");
        std::vector<std::string> line{sshd,
                                      "-D",
                                      "-e",
                                      "-f",
                                      "/dev/null",
                                      "-h",
                                      folder_ / "host",
                                      "-oListenAddress=127.0.0.1:" + port_,
                                      "-oPidFile=none",
                                      "-oAuthorizedKeysFile=" + folder_ / "user.pub",
                                      "-oStrictModes=no",
                                      "-oPasswordAuthentication=no",
                                      "-oUsePAM=yes"};
        // Newer ones come in parts, and look for them where they would have been installed.
        const std::filesystem::path parts = std::filesystem::path(sshd).parent_path() / "../lib/openssh";
        if (std::filesystem::exists(parts / "sshd-session"))
            line.push_back("-oSshdSessionPath=" + (parts / "sshd-session").string());
        if (std::filesystem::exists(parts / "sshd-auth"))
            line.push_back("-oSshdAuthPath=" + (parts / "sshd-auth").string());
        return line;
    }

    TemporaryFolder folder_;
    std::string port_;
    Background server_;
};

}  // namespace

TEST_CASE("pipe: over ssh a program stops, is read, is paused and ends, with its output kept apart from MI") {
    const SshServer ssh;
    const TemporaryFolder folder;
    Host debug("flood", {{"pipeTransport", ssh.pipe()}, {"record", folder / "run.rec"}});
    CHECK(debug.run_to("flooded").name == "flood");
    debug.wait_for_output("stdout", "*stopped,reason=\"exited\"\n(gdb)\nno newline");
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 1);

    debug.request("restart",
                  {{"arguments", {{"program", built("subject")}, {"args", "spin"}, {"pipeTransport", ssh.pipe()}}}});
    debug.wait_for_output("stdout", "spinning");
    CHECK(debug.move("pause", 1)["reason"] == "pause");
    const std::string status = debug.console("info inferiors");
    const pid_t program = std::stoi(status.substr(status.find("process ") + 8));
    debug.request("continue", {{"threadId", 1}});
    ::kill(debug.pid(), SIGKILL);
    CHECK(survivors_of({program}) == nobody);
    CHECK_THAT(read_text(folder / "run.rec"), !has("BatchMode"));
}

TEST_CASE("pipe: nothing is left running at the far end, unless the program has ended well") {
    const std::string ending = GENERATE("disconnect", "kill the adapter", "freeze the debugger", "exit");
    INFO(ending);
    const SshServer ssh;
    Debug debug;
    const std::string script = "setsid sleep 100 >/dev/null 2>&1 & echo $! $$ $PPID end; exec sleep ";
    debug.launch({{"program", "/bin/sh"},
                  {"args", {"-c", script + (ending == "exit" ? "0" : "100")}},
                  {"pipeTransport", ssh.pipe()}});
    debug.start();
    debug.wait_for_output("stdout", "end");
    pid_t worker = 0;
    pid_t program = 0;
    pid_t debugger = 0;
    std::istringstream(debug.output()) >> worker >> program >> debugger;
    if (ending == "exit") {
        CHECK(debug.wait_for_exit() == 0);
        const std::vector<pid_t> helpers = os::descendants_of(debugger);
        debug.finish();
        CHECK(survivors_of(helpers) == nobody);
        CHECK(os::status_of(worker).alive);
        ::kill(worker, SIGKILL);
        return;
    }
    if (ending == "freeze the debugger") ::kill(debugger, SIGSTOP);
    bring_about(ending == "kill the adapter" ? ending : "disconnect", debug);
    CHECK(survivors_of({worker, program, debugger}) == nobody);
}

// As in a container, what runs the debugger outlives the pipe. No container engine is at hand.
TEST_CASE("pipe: a frozen debugger ends even if it cannot see that the pipe has") {
    const TemporaryFolder folder;
    const std::string pipe = folder.script("pipe", R"(setsid -f sh -c 'sh -c "exec $0"; true' "$1"; exec sleep 3)");
    Debug debug;
    debug.launch({{"program", "/bin/sh"},
                  {"args", {"-c", "echo $$ $PPID end; exec sleep 100"}},
                  {"pipeTransport", {{"pipeProgram", pipe}, {"debuggerPath", need_program("gdb")}}}});
    debug.start();
    debug.wait_for_output("stdout", "end");
    pid_t program = 0;
    pid_t debugger = 0;
    std::istringstream(debug.output()) >> program >> debugger;
    REQUIRE(debugger > 0);
    ::kill(debugger, SIGSTOP);
    debug.finish();
    CHECK(survivors_of({program, debugger}) == nobody);
}

TEST_CASE("pipe: arguments, environment and folder cross ssh unchanged") {
    const SshServer ssh;
    const TemporaryFolder folder;
    Host debug("echo", {{"pipeTransport", ssh.pipe()},
                        {"args", {"echo", "a 'b' \"$c\"\n;"}},
                        {"env", {{"V", " $x "}}},
                        {"cwd", folder.path()}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.wait_for_output("stdout", "tty[0]");
    CHECK_THAT(debug.output(), has("arg[a 'b' \"$c\"\n;]") && has("env[V= $x ]") && has("cwd[" + folder.path() + "]"));
    debug.finish();
}

TEST_CASE("pipe: the debugger gets the environment that a local one does, and no command line shows it") {
    const SshServer ssh;
    const TemporaryFolder folder;
    const std::string token = " hunter2 'a'\n\\$x ";
    Json pipe = ssh.pipe();
    pipe["debuggerPath"] = folder.script(
        "debugger", R"(printf '[%s]' "$TOKEN" "$PYTHONPATH" "$PYTHONHOME" >)" + folder / "seen" + "; exec gdb \"$@\"");
    pipe["pipeProgram"] = folder.script("pipe", "echo \"$@\" >" + folder / "line" + "; exec ssh \"$@\"");
    Host debug("echo", {{"pipeTransport", pipe},
                        {"cwd", folder.path()},
                        {"env",
                         {{"TOKEN", token},
                          {"PYTHONPATH", "tools:/more"},
                          {"PYTHONHOME", "/nowhere"},
                          {"UID", "x"},
                          {"odd.name", "1"}}}});
    CHECK(read_text(folder / "seen") == "[" + token + "][" + folder / "tools" + ":/more][]");
    CHECK_THAT(read_text(folder / "line"), has("--interpreter") && !has("hunter2"));
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.wait_for_output("stdout", "tty[0]");
    CHECK_THAT(debug.output(), has("env[TOKEN=" + token + "]") && has("env[PYTHONPATH=tools:/more]") &&
                                   !has("gpu_dap_") && !has("GPU_DAP_VARIABLE"));
    debug.finish();
}

TEST_CASE("pipe: it attaches, and serves a source that is only on the other machine") {
    const SshServer ssh;
    Background program({built("subject"), "spin"});
    program.wait_for("spinning");
    const TemporaryFolder folder;
    Debug debug;
    debug.request("attach", {{"pid", program.pid()},
                             {"pipeTransport", ssh.pipe()},
                             {"sourceMap", {{fixture("host"), "/not/here"}}},
                             {"record", folder / "run.rec"}});
    debug.break_at("/not/here/subject.cpp", {subject_line("lap")});
    debug.run_to_stop();
    const Json source = debug.frame().source;
    CHECK(source["origin"] == "from the other machine");
    CHECK(debug.request("source", {{"sourceReference", source["sourceReference"]}})["content"] ==
          read_text(subject_source()));
    debug.finish();
    CHECK_FALSE(program.has_ended());
    check_strict(folder / "run.rec");
}

// No container engine or cluster is at hand: a script of that name runs its words as they would.
TEST_CASE("pipe: docker exec and srun get the command as words, and a failing pipe is quoted") {
    const TemporaryFolder folder;
    const std::string name = GENERATE("docker", "srun");
    const std::string one_task = name == "srun" ? R"(test "$1 $2" = "--nodes=1 --ntasks=1" && shift 2 || exit; )" : "";
    const std::string runner =
        folder.script(name, one_task + R"(test "$1" = box || { echo "no such $1" >&2; exit 1; }; shift; exec "$@")");
    Host debug("values", {{"debugger", "gdb"}, {"pipeTransport", {{"pipeProgram", runner}, {"pipeArgs", {"box"}}}}});
    CHECK(debug.run_to("square").name == "square");
    debug.finish();
    CHECK_THROWS_WITH(Host("values", {{"pipeTransport", {{"pipeProgram", runner}, {"pipeArgs", {"crate"}}}}}),
                      has("no such crate"));
    CHECK_THROWS_WITH(Host("values", {{"pipeTransport", {{"pipeProgram", "no-such-ssh"}}}}), has("'pipeProgram'"));
}

TEST_CASE("pipe: the vendors' usual folders and the debugger's own are added to PATH on the other machine") {
    const TemporaryFolder folder;
    const std::string debugger = folder.script("debugger", R"(echo "PATH is $PATH." >&2; exit 1)");
    const Json pipe{{"pipeProgram", folder.script("docker", R"(exec "$@")")}, {"debuggerPath", debugger}};
    CHECK_THROWS_WITH(Host("values", {{"pipeTransport", pipe}}),
                      has(":/usr/local/cuda/bin:/opt/rocm/bin:" + folder.path() + "."));
}

TEST_CASE("remote: gdbserver's program stops at main, and takes breakpoints while it runs") {
    Background server({need_program("gdbserver"), "--once", "127.0.0.1:0", built("subject"), "spin"});
    const TemporaryFolder folder;
    Debug debug;
    debug.launch({{"program", built("subject")},
                  {"target", {{"host", "127.0.0.1"}, {"port", server.rest_of_line("Listening on port ")}}},
                  {"sysroot", "/"},
                  {"stopAtEntry", true},
                  {"sourceMap", {{fixture("host"), "/not/here"}}},
                  {"record", folder / "run.rec"}});
    CHECK(debug.run_to_stop()["reason"] == "entry");
    const Frame main = debug.frame();
    CHECK(main.name == "main");
    CHECK(debug.request("source", {{"sourceReference", main.source["sourceReference"]}})["content"] ==
          read_text(subject_source()));

    debug.request("continue", {{"threadId", 1}});
    server.wait_for("spinning");
    CHECK(debug.break_at("/not/here/subject.cpp", {subject_line("square")})[0]["verified"] == true);
    CHECK(debug.break_at("/not/here/subject.cpp", {subject_line("lap")})[0]["verified"] == true);
    CHECK(debug.wait_for_stop()["reason"] == "breakpoint");
    const std::vector<pid_t> programs = os::descendants_of(server.pid());
    debug.finish();
    CHECK(debug.count_events("stopped") == 2);
    CHECK(survivors_of(programs) == nobody);
    check_strict(folder / "run.rec");
}

TEST_CASE("remote: with a pid it attaches through the server, and lets go") {
    Background program({built("subject"), "spin"});
    program.wait_for("spinning");
    Background server({need_program("gdbserver"), "--once", "--multi", "127.0.0.1:0"});
    const std::string address = "127.0.0.1:" + server.rest_of_line("Listening on port ");
    Debug debug;
    debug.request("attach", {{"miDebuggerServerAddress", address},
                             {"pid", program.pid()},
                             {"sysroot", "/"},
                             {"program", built("subject")}});
    debug.break_at(subject_source(), {subject_line("lap")});
    debug.run_to_stop();
    debug.finish();
    server.wait_for("Detaching");
    CHECK_FALSE(program.has_ended());
}

TEST_CASE("remote: a server that is not there is named") {
    const TemporaryFolder folder;
    CHECK_THROWS_WITH(Host("values", {{"remote", folder / "no-server"}}), has("Cannot connect") && has("'remote'"));
}

}  // namespace gpudap::test
