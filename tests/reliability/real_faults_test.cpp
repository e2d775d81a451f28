#include <chrono>
#include <thread>

#include "end-to-end/sessions.hpp"
#include "reliability/soak.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

/// Gives the last one's number.
int send_some_requests(Debug& debug, Random& random) {
    constexpr std::array commands{"continue", "next", "pause", "threads", "stackTrace", "stepIn"};
    int last = 0;
    for (std::size_t left = 1 + random.below(12); left > 0; --left) {
        last = random.below(5) == 0 ? debug.send("evaluate", {{"expression", "square(calls)"}})
                                    : debug.send(random.one_of(commands), {{"threadId", 1}});
        std::this_thread::sleep_for(std::chrono::microseconds(random.below(3000)));
    }
    return last;
}

}  // namespace

TEST_CASE("faults: however and whenever a session is cut off, all that it started ends, even in another session") {
    Random random(first_seed());
    for (int round = 0; round < length(12, 300); ++round) {
        const std::string_view ending = endings.at(round % endings.size());
        INFO(ending << " in round " << round);
        Debug debug;
        debug.launch(
            {{"program", "/bin/sh"}, {"args", {"-c", R"((setsid sleep 1000 &); exec "$0" spin)", built("subject")}}});
        if (random.below(2) == 0) debug.break_at(subject_source(), {subject_line("lap")});
        debug.start();
        debug.wait_for_output("stdout", "spinning");
        const std::vector<pid_t> processes = os::descendants_of(debug.pid());
        REQUIRE(processes.size() >= 4);

        int last = send_some_requests(debug, random);
        bring_about(ending, debug);
        if (ending == "disconnect" || ending == "freeze the debugger") ++last;
        CHECK(survivors_of(processes) == nobody);
        if (ending == "kill the debugger") {
            debug.take_event("terminated");
            CHECK_THAT(debug.output("stderr"), has("The debugger was ended by a signal (Killed)"));
            last = debug.send("disconnect");
        }
        const int status = debug.wait_for_end();
        if (ending == "kill the adapter") continue;
        CHECK(status == 0);
        if (ending != "close its output") CHECK(miscounted_responses(debug.messages(), last).empty());
    }
}

TEST_CASE("faults: gdb's output may end at any byte") {
    Random random(first_seed());
    const TemporaryFolder folder;
    for (int round = 0; round < length(6, 200); ++round) {
        const std::string bytes = std::to_string(random.below(9000));
        INFO("after " << bytes << " bytes");
        const std::string gdb =
            folder.script("gdb", R"(exec bash -c 'exec gdb "$@" > >(stdbuf -o0 head -c )" + bytes + R"()' gdb "$@")");
        Debug debug;
        debug.send("launch", {{"program", built("subject")}, {"args", "spin"}, {"debuggerPath", gdb}});
        debug.send("setFunctionBreakpoints", {{"breakpoints", {{{"name", "spin"}}}}});
        debug.send("configurationDone");
        for (int more = 0; more < 3; ++more) debug.response_to(send_some_requests(debug, random));
        const std::vector<pid_t> processes = os::descendants_of(debug.pid());
        const int last = debug.send("disconnect");
        CHECK(debug.wait_for_end() == 0);
        CHECK(miscounted_responses(debug.messages(), last).empty());
        CHECK(survivors_of(processes) == nobody);
    }
}

TEST_CASE("faults: what gdb says as it crashes reaches the user") {
    Host debug("spin", {{"debuggerArgs", {"-nx", "-iex", "maint set internal-error corefile no"}}});
    debug.run_to("lap");
    CHECK_THROWS_WITH(debug.console("-exec maint internal-error out of cheese"), has("out of cheese"));
    debug.take_event("terminated");
    CHECK_THAT(debug.output("stderr"), has("out of cheese"));
    debug.finish();
}

TEST_CASE("faults: a frozen debugger fails requests with the way out, and is used again when it wakes") {
    Host debug("values");
    const Frame frame = debug.run_to("inner");
    const pid_t gdb = debugger_of(debug);
    ::kill(gdb, SIGSTOP);
    const Json failed = debug.response_to(debug.send("evaluate", {{"expression", "print"}, {"frameId", frame.id}}));
    CHECK(failed["body"]["error"]["id"] == 1012);
    CHECK_THAT(failed["message"], has("kill -CONT " + std::to_string(gdb)));
    CHECK(debug.break_at({subject_line("return")})[0]["verified"] == false);

    ::kill(gdb, SIGCONT);
    debug.wait_for_output("console", "answers again");
    CHECK(frame.evaluate("total").value == "-1");
    CHECK(debug.break_at({subject_line("return")})[0]["verified"] == true);
    debug.move("continue");
    CHECK(debug.frame().line == subject_line("return"));
    debug.finish();
}

TEST_CASE("faults: an attached program outlives a killed adapter, even if the debugger is frozen") {
    Background program({built("subject"), "spin"});
    program.wait_for("spinning");
    Debug debug;
    debug.request("attach", {{"pid", program.pid()}});
    debug.break_at(subject_source(), {subject_line("lap")});
    debug.run_to_stop();
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    ::kill(debugger_of(debug), SIGSTOP);
    ::kill(debug.pid(), SIGKILL);
    CHECK(survivors_of(processes) == nobody);

    Debug again;
    again.request("attach", {{"pid", program.pid()}});
    again.break_at(subject_source(), {subject_line("lap")});
    CHECK(again.run_to_stop()["reason"] == "breakpoint");
    ::kill(debugger_of(again), SIGKILL);
    again.take_event("terminated");
    CHECK_THAT(again.output("stderr"), has("have been taken out of the program"));
    again.finish();
}

TEST_CASE("faults: a breakpoint that a frozen debugger makes too late is deleted") {
    Debug debug;
    debug.launch({{"program", built("subject")}, {"args", {"values"}}, {"stopOnEntry", true}});
    debug.run_to_stop();
    ::kill(debugger_of(debug), SIGSTOP);
    const Json breakpoints = {{{"line", subject_line("square")}}};
    debug.response_to(
        debug.send("setBreakpoints", {{"source", {{"path", subject_source()}}}, {"breakpoints", breakpoints}}));
    ::kill(debugger_of(debug), SIGCONT);
    debug.wait_for_output("console", "answers again");
    debug.break_at(subject_source(), {});
    CHECK_THAT(debug.console("info breakpoints"), has("No breakpoints"));
    debug.finish();
}

TEST_CASE("faults: what a program leaves behind when it has ended well lives on") {
    Debug debug;
    debug.launch({{"program", "/bin/sh"},
                  {"args", {"-c", "setsid sleep 60 >/dev/null 2>&1 </dev/null & echo $!; sleep 0.2"}},
                  {"noDebug", GENERATE(false, true)}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();
    const pid_t daemon = std::stoi(debug.output());
    CHECK(os::status_of(daemon).alive);
    ::kill(daemon, SIGKILL);
}

// The race that makes gdb say this is rare, so its words and the silence after them are constructed here.
TEST_CASE("faults: a debugger that has lost hold of its program ends the session, and says why") {
    const TemporaryFolder folder;
    const std::string debugger = folder.script("gdb", R"(gdb "$@" | {
    while IFS= read -r line; do
        printf '%s\n' "$line"
        case $line in '*running'*) printf '%s\n' "&\"Couldn't get registers: No such process.\\n\"" && break ;; esac
    done
    cat >/dev/null
})");
    Debug debug;
    debug.launch({{"program", built("subject")}, {"args", {"spin"}}, {"debuggerPath", debugger}});
    debug.start();
    debug.take_event("terminated");
    CHECK_THAT(debug.output("console") + debug.output("stderr"), has("has lost hold of the program"));
    debug.finish();
}

}  // namespace gpudap::test
