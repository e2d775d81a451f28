#include <csignal>
#include <optional>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// Launches in the editor's terminal, which is a background process here.
struct InTerminal : Debug {
    std::optional<Background> terminal;

    explicit InTerminal(Json config) : Debug(Json{{"supportsRunInTerminalRequest", true}}) {
        config.emplace("program", built("subject"));
        config.emplace("args", Json{"talk"});
        config["console"] = "integratedTerminal";
        const int launch = send("launch", config);
        terminal.emplace(answer_request("runInTerminal", true)["args"].get<std::vector<std::string>>());
        REQUIRE(response_to(launch)["success"] == true);
    }
    Background& screen() { return terminal.value(); }  // NOLINT(bugprone-unchecked-optional-access): it throws.
};

}  // namespace

TEST_CASE("restart: a rebuilt program runs from its start, with the same breakpoints and fresh hit counts") {
    const TemporaryFolder folder;
    const auto build = [&folder](const std::string& step) {
        write_text(folder / "a.cpp", "int main() {\n    for (int i = 0;;)\n        i += " + step + ";\n}\n");
        return compile(folder.path(), "a.cpp");
    };
    Debug debug;
    debug.launch({{"program", build("1")}, {"record", folder / "run.rec"}});
    const Json set = debug.break_at(folder / "a.cpp", {{{"line", 3}, {"hitCondition", "3"}}});
    debug.run_to_stop();
    const Frame before = debug.frame();
    CHECK(before.local("i") == "2");
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());

    build("10");
    debug.request("restart");
    CHECK(debug.wait_for_stop()["hitBreakpointIds"] == Json::array({set[0]["id"]}));
    CHECK(debug.frame().local("i") == "20");
    CHECK_THROWS_WITH(before.local("i"), has("out of date"));
    CHECK(survivors_of(processes) == nobody);
    CHECK(debug.count_events("terminated") == 0);

    debug.request("restart", {{"arguments", {{"program", built("subject")}, {"args", "exit 3"}}}});
    CHECK(debug.wait_for_exit() == 3);
    CHECK_THROWS_WITH(debug.request("restart", {{"arguments", {{"program", "/gone"}}}}), has("/gone"));
    debug.finish();
    CHECK_THAT(replay(folder / "run.rec", false).output, has("i = 2\n") && !has("i = 20"));
}

TEST_CASE("terminate: the program gets to clean up, whether it is stopped, running or not debugged") {
    const std::string state = GENERATE("stopped", "running", "noDebug");
    Host debug("polite", {{"noDebug", state == "noDebug"}});
    if (state == "stopped") {
        debug.run_to_mode("waiting");
    } else {
        debug.start();
    }
    debug.wait_for_output("stdout", "waiting");
    debug.request("terminate");
    CHECK(debug.wait_for_exit() == 0);
    CHECK(debug.output() == "waiting\ncleaned up\n");
    debug.take_event("terminated");
    debug.finish();
}

TEST_CASE("terminate: a program that ignores it is ended all the same") {
    Debug debug;
    debug.launch(
        {{"program", "/bin/sh"}, {"args", {"-c", "trap '' TERM; echo deaf; exec \"$0\" spin", built("subject")}}});
    debug.start();
    debug.wait_for_output("stdout", "spinning");
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    debug.request("terminate");
    debug.take_event("terminated");
    CHECK(survivors_of(processes) == nobody);
    debug.finish();
}

TEST_CASE("disconnect: a launched program can be left running") {
    Host debug("spin");
    debug.run_to("lap");
    const pid_t program = os::descendants_of(debug.pid()).back();
    debug.request("disconnect", {{"terminateDebuggee", false}});
    // Some clients kill the adapter's whole tree at this point.
    for (const pid_t process : os::descendants_of(debug.pid())) ::kill(process, SIGKILL);
    CHECK(debug.wait_for_end() == 0);
    Debug again;
    again.request("attach", {{"pid", program}});
    again.break_at(subject_source(), {subject_line("lap")});
    again.run_to_stop();
    again.request("disconnect", {{"terminateDebuggee", true}});
    CHECK(survivors_of({program}) == nobody);
}

TEST_CASE("noDebug: the program runs with no debugger, as it would with one") {
    const TemporaryFolder folder;
    Debug debug(Json::object(), {{"HOME", "/x"}});
    debug.launch({{"program", built("subject")},
                  {"args", {"echo", "a 'b' $c\n"}},
                  {"cwd", folder.path()},
                  {"env", {{"odd.name", " v\n"}, {"HOME", nullptr}}},
                  {"debuggerPath", "/no/such/gdb"},
                  {"noDebug", true}});
    CHECK_THAT(debug.break_at(subject_source(), {subject_line("main")})[0].value("message", ""),
               has("without debugging"));
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK_THAT(debug.output(), has("arg[a 'b' $c\n]") && has("env[odd.name= v\n]") && !has("env[HOME") &&
                                   has("cwd[" + folder.path() + "] tty[1]"));
    CHECK_THROWS_WITH(debug.console("1"), has("without debugging"));
    debug.request("restart", {{"arguments", {{"program", built("subject")}, {"args", "crash"}, {"noDebug", true}}}});
    CHECK(debug.wait_for_exit() == 139);
    debug.finish();
}

TEST_CASE("noDebug: the program ends with the session") {
    const bool kill_adapter = GENERATE(true, false);
    Host debug("spin", {{"noDebug", true}});
    debug.start();
    debug.wait_for_output("stdout", "spinning");
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    CHECK(os::status_of(processes.at(1)).name == "subject");
    CHECK(processes.size() == 2);
    if (kill_adapter) ::kill(debug.pid(), SIGKILL);
    if (!kill_adapter) debug.finish();
    CHECK(survivors_of(processes) == nobody);
}

TEST_CASE("terminal: the program reads and writes the editor's terminal, through a restart too") {
    const TemporaryFolder folder;
    InTerminal debug(Json{{"record", folder / "run.rec"}});
    debug.break_at(modes_source(), {mark(modes_source(), "greeting")});
    debug.start();
    debug.screen().wait_for("tty 1, name? ");
    debug.screen().type(
        "Adx\x7f"
        "a\r");
    debug.wait_for_stop();
    CHECK(debug.frame().local("name") == R"("Ada")");

    debug.request("restart");
    debug.screen().type("Grace\r");
    debug.wait_for_stop();
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.screen().wait_for("hello Grace\r\n"), !has("hello Ada"));
    CHECK(debug.output().empty());
    debug.finish();
    CHECK(survivors_of({debug.screen().pid()}) == nobody);
}

TEST_CASE("terminal: Ctrl-C pauses, and the run replays strictly") {
    const TemporaryFolder folder;
    InTerminal debug(Json{{"record", folder / "run.rec"}});
    debug.start();
    debug.screen().wait_for("name? ");
    debug.screen().type("\x03");
    CHECK(debug.wait_for_stop()["reason"] == "pause");
    debug.finish();
    check_strict(folder / "run.rec");
}

TEST_CASE("terminal: it works with no debugger") {
    InTerminal debug(Json{{"noDebug", true}});
    debug.start();
    debug.screen().type("Ada\r");
    CHECK(debug.wait_for_exit() == 0);
    debug.screen().wait_for("hello Ada");
    debug.finish();
}

TEST_CASE("terminal: a child that the program leaves gets no SIGHUP") {
    const TemporaryFolder folder;
    REQUIRE(run({"mkfifo", folder / "go", folder / "done"}).exit_code == 0);
    const std::string script = R"((read line <"$0/go"; echo lived >"$0/done") & read name; echo "hello $name")";
    InTerminal debug(
        {{"program", "/bin/sh"}, {"args", {"-c", script, folder.path()}}, {"noDebug", GENERATE(false, true)}});
    debug.start();
    debug.screen().type("Ada\r");
    CHECK(debug.wait_for_exit() == 0);
    debug.screen().wait_for("hello Ada");
    debug.finish();
    CHECK(run({"timeout", "20", "sh", "-c", R"(echo >"$0/go"; cat "$0/done")", folder.path()}).output == "lived\n");
}

TEST_CASE("terminal: if the editor has none, the output comes to the console with a word on why") {
    const bool claims_one = GENERATE(true, false);
    Debug debug(Json{{"supportsRunInTerminalRequest", claims_one}});
    const int launch = debug.send("launch", {{"program", built("subject")}, {"externalConsole", true}});
    if (claims_one) CHECK(debug.answer_request("runInTerminal", false)["kind"] == "external");
    CHECK(debug.response_to(launch)["success"] == true);
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK(debug.output() == "result 44\n");
    CHECK_THAT(debug.output("stderr"), has("opened no terminal"));
    debug.finish();
}

TEST_CASE("cancel: a call that never returns shows progress and is given up, as is what waits behind it") {
    const std::string how = GENERATE("cancel", "pause");
    Host debug("values", Json::object(), {{"supportsProgressReporting", true}});
    const Frame frame = debug.run_to("return");
    const int call = debug.send("evaluate", {{"expression", "spin()"}, {"frameId", frame.id}});
    const int queued = debug.send("threads");
    Json progress;
    do progress = debug.take_event("progressStart");
    while (progress["requestId"] != call);
    debug.request("cancel", {{"requestId", queued}});
    debug.request(how, how == "cancel" ? Json{{"progressId", progress["progressId"]}} : Json{{"threadId", 1}});
    CHECK(debug.response_to(call)["message"] == "cancelled");
    CHECK(debug.response_to(queued)["message"] == "cancelled");
    CHECK(debug.count_events("progressEnd") == debug.count_events("progressStart"));
    CHECK(debug.frame().name == "values");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("cancel: a launch that hangs ends") {
    const TemporaryFolder folder;
    Debug debug(Json{{"supportsProgressReporting", true}});
    const int launch =
        debug.send("launch", {{"program", built("subject")}, {"debuggerPath", folder.script("gdb", "sleep 1000")}});
    CHECK(debug.take_event("progressStart")["title"] == "Starting the debugger");
    debug.request("cancel", {{"requestId", launch}});
    CHECK(debug.response_to(launch)["message"] == "cancelled");
    debug.finish();
}

}  // namespace gpudap::test
