// Under triage a program has the input, and leaves the children, that it would from a shell.
#include <filesystem>

#include "end-to-end/sessions.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

/// Runs the Python statements, in which `triage(**options)` has a program echo its first line of input.
std::string with_python(const std::string& statements, const std::string& adapter = built("gpu-dap")) {
    const Outcome outcome = run({need_program("python3"), "-c", R"(
import os, socket, subprocess, sys, tempfile
def triage(**options):
    command = [sys.argv[1], "triage", "--", "sh", "-c", "read line; echo got $line"]
    print(subprocess.run(command, capture_output=True, text=True, cwd="/", **options).stderr)
)" + statements,
                                 adapter});
    return outcome.output + outcome.errors;
}

}  // namespace

TEST_CASE("triage: stdin may be a socket, a FIFO that its writer has left, or a file at an offset") {
    CHECK_THAT(with_python(R"(near, far = socket.socketpair(); far.send(b"socket\n"); triage(stdin=near))"),
               has("got socket"));
    CHECK_THAT(with_python(R"(
with tempfile.TemporaryDirectory() as folder:
    os.mkfifo(folder + "/fifo")
    reader = os.open(folder + "/fifo", os.O_RDONLY | os.O_NONBLOCK)
    with open(folder + "/fifo", "w") as writer: writer.write("fifo\n")
    triage(stdin=reader))"),
               has("got fifo"));
    CHECK_THAT(with_python(R"(
file = tempfile.TemporaryFile(buffering=0); file.write(b"one\ntwo\nthree\n"); file.seek(4)
triage(stdin=file); print("left", file.read()))"),
               has("got two") && has("left b'three"));
}

TEST_CASE("triage: a program gets its stdin, and all the descriptors that a launcher has passed on") {
    const std::string script =
        R"(exec 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0 9>&1; echo typed | "$0" triage -- sh -c 'cat >&9')";
    CHECK_THAT(run({"sh", "-c", script, built("gpu-dap")}).output, has("typed\nclean"));

    const TemporaryFolder folder;
    write_text(folder / "input", "first\nsecond\n");
    const std::string at_offset =
        R"(exec <"$1" 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0 9>&1; read line; "$0" triage -- sh -c 'cat >&9')";
    CHECK_THAT(run({"sh", "-c", at_offset, built("gpu-dap"), folder / "input"}).output,
               has("second\nclean") && !has("first"));
}

TEST_CASE("triage: stdin may be another user's terminal") {
    need_root("to run as another user");
    const TemporaryFolder folder;
    std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
    std::filesystem::copy_file(built("gpu-dap"), folder / "gpu-dap");
    CHECK_THAT(
        with_python(
            R"(master, slave = os.openpty(); os.write(master, b"typed\n"); triage(stdin=slave, user=65534, group=65534))",
            folder / "gpu-dap"),
        has("got typed"));
}

TEST_CASE("triage: under nohup, SIGHUP ends neither triage nor the program") {
    const std::string script = "kill -HUP $$ $0; sleep 0.3";
    CHECK(run({"nohup", "sh", "-c", R"(exec "$0" triage -- sh -c "$1" $$)", built("gpu-dap"), script}).exit_code == 0);
}

TEST_CASE("a child that a program leaves in its own group lives on, and may still write") {
    const std::string way = GENERATE("triage", "debug", "noDebug");
    INFO(way);
    const TemporaryFolder folder;
    REQUIRE(run({"mkfifo", folder / "go", folder / "done"}).exit_code == 0);
    const std::string script = R"((read line <"$0/go"; echo text && echo lived >"$0/done") & echo started)";
    if (way == "triage") {
        CHECK(triage_report({"--", "sh", "-c", script, folder.path()})["output"] == "started\n");
    } else {
        Debug debug;
        debug.launch({{"program", "/bin/sh"}, {"args", {"-c", script, folder.path()}}, {"noDebug", way == "noDebug"}});
        debug.start();
        CHECK(debug.wait_for_exit() == 0);
        debug.finish();
        CHECK(debug.output() == "started\n");
    }
    CHECK(run({"timeout", "20", "sh", "-c", R"(echo >"$0/go"; cat "$0/done")", folder.path()}).output == "lived\n");
}

TEST_CASE("a bare name for the debugger means the one on PATH, and never a file in the working folder") {
    const TemporaryFolder folder;
    for (const char* name : {"gdb", "only-here"}) folder.script(name, "touch ran");
    const auto triage = [&folder](const char* name) {
        return run({"env", "-C", folder.path(), built("gpu-dap"), "triage", "--debugger-path", name, "--", "true"});
    };
    CHECK(triage("gdb").exit_code == 0);
    CHECK_THAT(triage("only-here").output, has("write ./only-here") && has("--debugger-path"));
    run({"env", "-C", folder.path(), built("gpu-dap"), "doctor", "--debugger-path", "gdb"});
    CHECK_FALSE(std::filesystem::exists(folder / "ran"));
}

}  // namespace gpudap::test
