// The program gets each of its own signals, and none of the debugger's.
#include <csignal>

#include "end-to-end/sessions.hpp"
#include "os/process_signals.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

int signals_line(const std::string& name) {
    return mark(fixture("host/signals.cpp"), name);
}

/// The server takes its signals in that way, and ends at the first.
struct Server : Background {
    explicit Server(const std::string& way) : Background({built("signals"), "serve", way}) { wait_for("serving"); }

    /// A signal may take a moment to act, and the server can be attached to only while it lives.
    void check_unharmed() const {
        const os::ProcessStatus status = os::status_of(pid());
        CHECK_FALSE(status.suspended);
        CHECK(os::signals_of(pid()).value_or(os::ProcessSignals()).pending.bits == 0);
        CHECK_THAT(triage_report({"--pid", std::to_string(pid())})["stacks"].dump(), has("serve"));
        CHECK_FALSE(has_ended());
    }
};

/// The program echoes a line, and has a breakpoint on its way to doing so.
struct AttachedEcho : Background {
    explicit AttachedEcho(Debug& debug, Json config = Json::object())
        : Background({"sh", "-c", "echo ready; read line; echo still $line; read line"}) {
        wait_for("ready");
        config["pid"] = pid();
        debug.request("attach", config);
        debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "write"}}}}});
        debug.start();
    }
};

/// The two are interrupted in different ways.
std::string either_debugger() {
    return GENERATE(false, true) ? need_cuda_gdb() : need_program("gdb");
}

/// Through a pipe, the adapter cannot look at the program or signal it by itself.
Json attach_here_or_through_pipe(pid_t process, const std::string& debugger) {
    Json config = {{"pid", process}, {"debuggerPath", debugger}};
    if (GENERATE(false, true)) config["pipeTransport"] = {{"pipeProgram", "sh"}, {"pipeArgs", {"-c"}}};
    return config;
}

Json triage_signal(const std::string& mode, int number) {
    return triage_report({"--", built("signals"), mode, std::to_string(number)});
}

}  // namespace

TEST_CASE("signals: a server sees nothing of a pause, a detach or a timeout, however it takes its signals") {
    const std::string way = GENERATE("handler", "blocked", "sigwait", "thread", "signalfd");
    INFO(way);
    const TemporaryFolder folder;
    const Server server(way);
    Debug debug;
    Json config = attach_here_or_through_pipe(server.pid(), either_debugger());
    config.update({{"record", folder / "run.rec"}, {"setupCommands", {"handle all nostop pass"}}});
    debug.request("attach", config);
    debug.start();
    CHECK(debug.move("pause", 1)["reason"] == "pause");
    debug.request("continue", {{"threadId", 1}});
    debug.finish();
    check_strict(folder / "run.rec");
    CHECK(triage_report({"--pid", std::to_string(server.pid()), "--timeout", "200ms"})["outcome"] == "hang");
    server.check_unharmed();
}

TEST_CASE("signals: cuda-gdb pauses a program that blocks SIGINT, and passes on one that it handles") {
    const std::string debugger = need_cuda_gdb();
    const Json hang =
        triage_report({"--debugger-path", debugger, "--timeout", "2", "--", built("signals"), "serve", "sigwait"});
    CHECK(hang["outcome"] == "hang");
    CHECK_THAT(hang["stacks"].dump(), has("wait_for_any"));
    CHECK(hang["output"] == "serving\n");
    CHECK(triage_report({"--debugger-path", debugger, "--", built("signals"), "handle", "2"})["outcome"] == "clean");
}

TEST_CASE("signals: an interrupt that a breakpoint overtakes does not reach a program that is let go") {
    const Server server(GENERATE("handler", "thread"));
    const Json config = attach_here_or_through_pipe(server.pid(), either_debugger());
    // The adapter tests a hit count itself, so the program is nearly always halted as the interrupt is sent.
    for (int round = 0; round < 4; ++round) {
        Debug debug;
        debug.request("attach", config);
        debug.break_at(fixture("host/signals.cpp"), {{{"line", signals_line("tick")}, {"logMessage", "tick"}}});
        debug.start();
        debug.wait_for_output("console", "tick\ntick\n");
        if (round % 2 == 1) debug.move("pause", 1);
        debug.finish();
    }
    server.check_unharmed();
}

TEST_CASE("signals: under triage, one that the program survives is delivered and is no fault") {
    const auto [mode, number] = GENERATE(table<std::string, int>({{"handle", SIGINT},
                                                                  {"handle", SIGTRAP},
                                                                  {"handle", SIGSEGV},
                                                                  {"handle", SIGTSTP},
                                                                  {"handle", SIGTERM},
                                                                  {"handle", 40},
                                                                  {"ignore", SIGPIPE},
                                                                  {"raise", SIGCONT},
                                                                  {"raise", SIGSTOP}}));
    const Json report = triage_signal(mode, number);
    INFO(number << report.dump());
    CHECK(report["outcome"] == "clean");
}

TEST_CASE("signals: under triage, one that kills the program is a fault at the line that raised it") {
    const auto [mode, number] = GENERATE(
        table<std::string, int>({{"raise", SIGINT}, {"raise", SIGPIPE}, {"raise", SIGTRAP}, {"rethrow", SIGSEGV}}));
    const Json report = triage_signal(mode, number);
    INFO(number << report.dump());
    REQUIRE(report["outcome"] == "fault");
    CHECK(report["findings"][0]["line"] == signals_line("raise"));
    CHECK_THAT(report["stacks"].dump(), has(R"("name":"raised")") && !has("__for_"));
}

TEST_CASE("signals: under triage, one that no debugger stops at is a fault too") {
    const Json report = triage_signal("raise", GENERATE(SIGKILL, SIGALRM));
    CHECK(report["outcome"] == "fault");
    CHECK_THAT(report.value("summary", ""), has("was ended by SIG"));
}

TEST_CASE("signals: a recording of triage passes the same signals again") {
    const TemporaryFolder folder;
    const std::string number = GENERATE("2", "11");
    CHECK(run_triage({"--record", folder / "run.rec", "--", built("signals"), "handle", number}).exit_code == 0);
    CHECK(run_triage({"--replay", folder / "run.rec"}).exit_code == 0);
    check_strict(folder / "run.rec");
}

TEST_CASE("signals: an editor stops at a crash, at a fatal signal and where the user asks, and then delivers it") {
    const auto [mode, number, setup, stops, exit_code] = GENERATE(table<std::string, int, std::string, int, int>({
        {"handle", SIGUSR1, "echo", 0, 0},
        {"handle", SIGINT, "echo", 0, 0},
        {"handle", SIGUSR1, "handle SIGUSR1 stop", 1, 0},
        {"handle", SIGSEGV, "echo", 1, 0},
        {"raise", SIGINT, "echo", 1, 130},
        {"raise", SIGTRAP, "echo", 1, 0},
    }));
    INFO(mode << number);
    Debug debug;
    debug.launch({{"program", built("signals")}, {"args", {mode, std::to_string(number)}}, {"setupCommands", {setup}}});
    debug.start();
    if (stops > 0) {
        CHECK(debug.wait_for_stop()["reason"] == "exception");
        debug.request("continue", {{"threadId", 1}});
    }
    CHECK(debug.wait_for_exit() == exit_code);
    CHECK(debug.count_events("stopped") == stops);
    debug.finish();
}

TEST_CASE("signals: the breakpoints of a debugger that dies are taken out of an attached program") {
    const bool has_adapter = GENERATE(true, false);
    Debug debug;
    AttachedEcho program(debug);
    debug.threads();
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    const pid_t debugger = debugger_of(debug);
    if (has_adapter) {
        ::kill(debugger, SIGKILL);
        debug.take_event("terminated");
        CHECK_THAT(debug.output("stderr"), has("have been taken out of the program"));
    } else {
        // Both die before either can act, which leaves the warden.
        for (const pid_t process : {debug.pid(), debugger}) ::kill(process, SIGSTOP);
        for (const pid_t process : {debugger, debug.pid()}) ::kill(process, SIGKILL);
    }
    CHECK(survivors_of(processes) == nobody);
    program.type("alive\n");
    CHECK_THAT(program.wait_for("still"), has("still alive"));
}

TEST_CASE("signals: the breakpoints of a debugger that dies at the far end of a pipe are taken out too") {
    Debug debug;
    AttachedEcho program(debug,
                         {{"debugger", "gdb"}, {"pipeTransport", {{"pipeProgram", "sh"}, {"pipeArgs", {"-c"}}}}});
    debug.threads();
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    ::kill(debugger_of(debug), SIGKILL);
    debug.take_event("terminated");
    CHECK(survivors_of(processes) == nobody);
    program.type("alive\n");
    CHECK_THAT(program.wait_for("still"), has("still alive"));
}

TEST_CASE("signals: the data breakpoint of a debugger that dies does not kill an attached program") {
    Background program({"sh", "-c", R"("$0" serve thread & echo pid $!; wait $!; echo code $?)", built("signals")});
    program.wait_for("serving");
    const pid_t server = std::stoi(program.rest_of_line("pid "));
    Debug debug;
    debug.request("attach", {{"pid", server}, {"stopOnEntry", true}});
    debug.run_to_stop();
    CHECK_THAT(debug.console("watch -l '(anonymous namespace)::received'"), has("Hardware watchpoint"));
    debug.request("continue", {{"threadId", 1}});
    // The debugger answers this only once it has resumed the program.
    debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "main"}}}}});
    ::kill(debugger_of(debug), SIGKILL);
    debug.take_event("terminated");
    // The server's second thread writes this signal's number to the watched variable.
    ::kill(server, SIGTERM);
    CHECK(program.rest_of_line("code ") == "1");
}

TEST_CASE("signals: an attach that fails leaves another debugger's breakpoints in place") {
    Debug first;
    AttachedEcho program(first);
    CHECK(run_triage({"--pid", std::to_string(program.pid()), "--debugger-path", "/bin/false"}).exit_code == 2);
    program.type("alive\n");
    CHECK(first.wait_for_stop()["reason"] == "function breakpoint");
    first.finish();
}

}  // namespace gpudap::test
