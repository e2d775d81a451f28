#include <csignal>
#include <deque>
#include <filesystem>

#include "end-to-end/ordinary_user.hpp"
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

struct Spinner : Background {
    explicit Spinner(const std::vector<std::string>& command = {built("subject"), "spin"}) : Background(command) {
        wait_for("spinning");
    }

    /// A breakpoint that was left in it would have killed it by the time that another debugger has had a look.
    bool runs_on() const {
        Debug debug;
        debug.request("attach", {{"pid", pid()}});
        debug.break_at(subject_source(), {{{"line", subject_line("lap")}, {"hitCondition", "3"}}});
        debug.run_to_stop();
        debug.finish();
        return !has_ended();
    }
};

std::string dump_of_subject(const TemporaryFolder& folder, const std::string& name) {
    run({"gdb", "-nx", "-batch", "-ex", "run", "-ex", "gcore " + folder / "core", "--args", built("subject"), "crash"});
    std::filesystem::rename(folder / "core", folder / name);
    return folder / name;
}

}  // namespace

TEST_CASE("attach: Python gets the GPU's debugger before it has loaded any GPU code") {
    need_cuda_gdb();
    Background python({need_program("python3"), "-c", "print('ready', flush=True); input()"});
    python.wait_for("ready");
    Debug debug;
    debug.request("attach", {{"pid", python.pid()}});
    CHECK_THAT(debug.output("console"), has("cuda-gdb, because Python may load CUDA code"));
    debug.finish();
}

TEST_CASE("attach: a library with kernels counts before the driver has loaded, as it does in a launch") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    write_text(folder / "lib/k.cpp", R"(__attribute__((section(".nv_fatbin"))) int code = 1;)");
    std::filesystem::rename(compile(folder / "lib", "k.cpp", "-shared"), folder / "lib/libk.so");
    write_text(folder / "main.cpp", "#include <cstdio>\nint main() { std::fputs(\"ready\", stderr); std::getchar(); }");
    const std::string program = compile(folder.path(), "main.cpp", "-Wl,--no-as-needed -Llib -lk");
    Background running({"env", "LD_LIBRARY_PATH=" + folder / "lib", program});
    running.wait_for("ready");
    for (const bool attaches : {true, false}) {
        Debug debug;
        if (attaches) debug.request("attach", {{"pid", running.pid()}});
        if (!attaches) debug.launch({{"program", program}, {"cwd", folder.path()}, {"env", {"LD_LIBRARY_PATH=lib"}}});
        CHECK_THAT(debug.output("console"), has("cuda-gdb, because a library of the program's uses CUDA"));
        debug.finish();
    }
}

TEST_CASE("attach: the program runs on to a breakpoint, and lives on after a disconnect in any state") {
    const bool stopped = GENERATE(true, false);
    const Spinner program;
    const TemporaryFolder folder;
    Debug debug;
    debug.request("attach",
                  {{"processId", std::to_string(program.pid()) + ":subject"}, {"record", folder / "run.rec"}});
    debug.break_at(subject_source(), {subject_line("lap"), subject_line("square")});
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    CHECK(debug.frame().name == "spin");
    if (!stopped) {
        debug.break_at(subject_source(), {{{"line", subject_line("lap")}, {"condition", "calls == 5"}}});
        debug.request("continue", {{"threadId", 1}});
    }
    debug.finish();
    CHECK(debug.count_events("exited") == 0);
    CHECK(debug.output("stderr").empty());
    CHECK(program.runs_on());
    check_strict(folder / "run.rec");
    CHECK_THAT(replay(folder / "run.rec", false).output, has("#0 spin"));
}

TEST_CASE("attach: with stopOnEntry it stays where it was, and the console's detach lets go") {
    const Spinner program;
    Debug debug;
    debug.request("attach", {{"pid", program.pid()},
                             {"stopOnEntry", true},
                             {"debuggerPath", GENERATE(false, true) ? need_cuda_gdb() : "gdb"}});
    CHECK(debug.run_to_stop()["reason"] == "entry");
    CHECK(debug.stack().back().name == "main");
    debug.console("detach");
    debug.take_event("terminated");
    debug.finish();
    CHECK(program.runs_on());
}

TEST_CASE("attach: the program ends only if that is asked for, and survives the adapter's death") {
    const bool kill_adapter = GENERATE(true, false);
    const Spinner program;
    Debug debug;
    debug.request("attach", {{"pid", program.pid()}});
    debug.break_at(subject_source(), {subject_line("lap")});
    debug.run_to_stop();
    if (kill_adapter) {
        const std::vector<pid_t> debuggers = os::descendants_of(debug.pid());
        ::kill(debug.pid(), SIGKILL);
        CHECK(survivors_of(debuggers) == nobody);
        CHECK(program.runs_on());
    } else {
        debug.request("disconnect", {{"terminateDebuggee", true}});
        CHECK(survivors_of({program.pid()}) == nobody);
    }
}

TEST_CASE("attach: a process that is missing or taken is named, with the way out") {
    const Spinner program;
    Debug first;
    first.request("attach", {{"pid", program.pid()}});
    Debug second;
    CHECK_THROWS_WITH(second.request("attach", {{"pid", 99999999}}), has("There is no process 99999999"));
    CHECK_THROWS_WITH(second.request("attach", {{"pid", "${command:pickProcess}"}}), has("'arguments.pid'"));
    CHECK_THROWS_WITH(second.request("attach", {{"pid", program.pid()}}),
                      has("Cannot attach") && has("no other debugger"));
    second.finish();
    first.finish();
    CHECK(program.runs_on());
}

TEST_CASE("attach: a user who is not root debugs a process of their own, which then lives on") {
    const OrdinaryUser user;
    const Spinner program(user.running({user.copy("subject"), "spin"}));
    Debug debug(user.running({user.copy("gpu-dap")}), Json::object(), {});
    CHECK_THAT(run({"cat", "/proc/" + std::to_string(debug.pid()) + "/status"}).output,
               !has("Uid:\t0\t") && has("CapEff:\t0000000000000000"));
    debug.request("attach", {{"pid", program.pid()}});
    debug.break_at(subject_source(), {subject_line("lap")});
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    CHECK(debug.frame().name == "spin");
    CHECK(debug.stack().back().local("argc") == "2");
    debug.finish();
    CHECK(debug.output("stderr").empty());
    CHECK(program.runs_on());
}

TEST_CASE("attach: a user who may not trace a process is told why, with the way out") {
    const OrdinaryUser user;
    const std::vector<std::string> adapter = user.running({user.copy("gpu-dap")});
    // A user may not trace a program that they may not read. Only root can start another user's.
    std::deque<Spinner> programs;
    programs.emplace_back(user.running({user.copy("subject", 0111), "spin"}));
    if (user.is_stand_in) programs.emplace_back();
    for (const Spinner& program : programs) {
        Debug debug(adapter, Json::object(), {});
        CHECK_THROWS_WITH(debug.request("attach", {{"pid", program.pid()}}),
                          has("Cannot attach to process " + std::to_string(program.pid())) && has("not permitted") &&
                              has("must be your own") && has("ptrace_scope=0") && has("--cap-add=SYS_PTRACE"));
        CHECK(!program.has_ended());
        debug.finish();
    }
}

TEST_CASE("attach: -p names the process for a client that does not") {
    const Spinner program;
    Background adapter({built("gpu-dap"), "-i", "dap", "-p", std::to_string(program.pid())});
    adapter.type(protocol::frame(R"({"seq":1,"type":"request","command":"attach","arguments":{"stopOnEntry":true}})") +
                 protocol::frame(R"({"seq":2,"type":"request","command":"configurationDone"})"));
    CHECK_THAT(adapter.wait_for(R"("event":"stopped")"), has(R"("reason":"entry")"));
}

TEST_CASE("host core dump: it opens at the signal, with its stack and memory") {
    const TemporaryFolder folder;
    const std::string core = dump_of_subject(folder, "my core");
    Debug debug;
    CHECK_THROWS_WITH(debug.launch({{"coreFile", core}}), has("Name its executable in 'program'"));
    debug.launch({{"coreDumpPath", core}, {"program", built("subject")}, {"record", folder / "run.rec"}});
    const Json stop = debug.run_to_stop();
    CHECK(stop["reason"] == "exception");
    CHECK(stop["description"] == "SIGSEGV");
    CHECK(debug.threads().size() == 1);
    const Frame main = debug.stack().back();
    CHECK(debug.read_memory(main.evaluate("argv[1]").memory, 2) == "63 72");
    CHECK_THROWS_WITH(main.scope("Locals").set("argc", "1"), has("cannot be changed"));
    CHECK_THROWS_WITH(debug.move("continue"), has("A core dump cannot run"));
    debug.finish();
    check_strict(folder / "run.rec");
}

TEST_CASE("host core dump: after a restart onto it, a breakpoint from the console belongs to the new debugger") {
    const TemporaryFolder folder;
    Host debug("values");
    debug.run_to("square");
    debug.request("restart",
                  {{"arguments", {{"coreFile", dump_of_subject(folder, "core")}, {"program", built("subject")}}}});
    CHECK(debug.wait_for_stop()["description"] == "SIGSEGV");
    debug.take_messages();
    CHECK_THAT(debug.console("break square"), has("subject.cpp"));
    const Json added = debug.take_event("breakpoint");
    CHECK(added["reason"] == "new");
    CHECK(added["breakpoint"]["line"] == subject_line("square"));
    debug.finish();
}

// The two dumps are of different programs, which cuda-gdb does not mind.
TEST_CASE("host core dump: beside a GPU one, each side keeps its own threads") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    Debug debug;
    debug.launch(
        {{"coreFile", {unpack_core("crowd", folder), dump_of_subject(folder, "host")}}, {"program", built("subject")}});
    CHECK(debug.run_to_stop()["threadId"] == Debug::gpu_thread);
    CHECK(debug.threads().size() == 2);
    const Frame main = debug.stack(1).back();
    CHECK(main.local("argc") == "2");
    CHECK(debug.frame(2).local("i") == "301");
    CHECK(debug.read_memory(main.evaluate("argv[1]").memory, 2) == "63 72");
    CHECK(debug.read_memory(debug.frame(2).variable("in").memory, 4, 4) == "00 00 00 3f");
    debug.finish();
}

}  // namespace gpudap::test
