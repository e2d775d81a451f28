#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("console: commands run in the editor's frame, and a variable wins over a command's name") {
    Host debug("values");
    debug.run_to("square");
    const Frame caller = debug.frame(1);
    for (const char* line : {"-exec print point", "`print point", ">print point", "p point"}) {
        CHECK_THAT(caller.evaluate(line, "repl").value, has("= {x = 1, y = 2}"));
    }
    CHECK(caller.evaluate("print - 1", "repl").value == "6");
    CHECK(caller.evaluate("print -1", "repl").value == "6");
    CHECK_THAT(caller.evaluate("print total", "repl").value, has("= 0"));
    CHECK_THAT(debug.console("print -1"), has("= -1"));
    CHECK_THAT(debug.console("x/dw &million[5]"), has("\t5"));
    CHECK_THAT(debug.console("gpu"), has("gpu focus"));
    CHECK_THROWS_WITH(debug.console("gpu focus"), has("plain gdb"));
    CHECK_THROWS_WITH(debug.console("-exec nonsense"), has("Undefined command"));
    debug.console("-exec up");
    CHECK(debug.console("value") == "0");
    debug.console("-exec return");
    CHECK(debug.frame().name == "values");
    debug.finish();
}

TEST_CASE("console: a command that would swallow the next ones is refused") {
    Host debug("values");
    debug.run_to("square");
    for (const char* line : {"-exec python", "-exec commands 1", "-exec define x", "-exec while 1"}) {
        CHECK_THROWS_WITH(debug.console(line), has("several lines"));
    }
    CHECK_THROWS_WITH(debug.console("-exec echo a\nquit"), has("one line"));
    CHECK(debug.console("1 + 1") == "2");
    debug.finish();
}

TEST_CASE("console: a step, a call that hits a breakpoint and a kill all reach the editor") {
    Host debug("values");
    debug.run_to("loop");
    debug.console("-exec step");
    debug.take_event("continued");
    debug.wait_for_stop();
    CHECK(debug.frame().name == "square");

    debug.break_at({subject_line("square")});
    CHECK_THROWS_WITH(debug.console("square(9)"), has("stopped while in a function called from GDB"));
    debug.wait_for_stop();
    CHECK(debug.frame().local("value") == "9");
    debug.console("-exec kill");
    CHECK(debug.wait_for_exit() == 137);
    debug.finish();
}

TEST_CASE("console: everyday commands need no prefix, and one that runs the program can be paused") {
    Host debug("spin");
    debug.run_to("lap");
    debug.break_at({});
    debug.console("set var calls = 9");
    CHECK_THAT(debug.console("output calls"), has("9"));
    CHECK_THAT(debug.console("list"), has("MARK lap"));
    CHECK_THROWS_WITH(debug.console("n"), has("No symbol \"n\""));
    debug.console("step");
    CHECK(debug.wait_for_stop()["reason"] == "step");
    for (const char* line : {"continue", "-exec signal 0"}) {
        debug.console(line);
        CHECK(debug.move("pause", 1)["reason"] == "pause");
    }
    CHECK(debug.count_events("continued") == 3);
    debug.finish();
}

}  // namespace gpudap::test
