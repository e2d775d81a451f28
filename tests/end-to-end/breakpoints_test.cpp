#include <filesystem>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("breakpoints: a condition picks the pass, and an unchanged breakpoint keeps its id") {
    Host debug("values");
    const Json conditional = {{"line", subject_line("loop")}, {"condition", "i == 3"}};
    const Json first = debug.break_at({subject_line("fill"), conditional});
    const Json second = debug.break_at({conditional});
    CHECK(second[0] == first[1]);
    CHECK(debug.run_to_stop()["hitBreakpointIds"] == Json::array({first[1]["id"]}));
    CHECK(debug.frame().local("total") == "5");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("breakpoints: a bad one says why, never stops, and does not fail the rest") {
    Host debug("values");
    const int line = subject_line("square");
    const Json set = debug.break_at({{{"line", line}, {"condition", "nosuch == 1"}},
                                     {{"line", line}, {"condition", "value ==\n-gdb-exit"}},
                                     {{"line", line}, {"hitCondition", "often"}},
                                     {{"line", line}, {"logMessage", "{x"}},
                                     100000,
                                     subject_line("comment")});
    CHECK_THAT(set[0].value("message", ""), has("No symbol \"nosuch\""));
    CHECK_THAT(set[2].value("message", ""), has("not a hit count"));
    for (int index = 0; index < 5; ++index) CHECK(set[index]["verified"] == false);
    CHECK(set[5]["verified"] == true);
    CHECK(set[5]["line"] == subject_line("comment") + 2);
    CHECK(debug.run_to_stop()["hitBreakpointIds"] == Json::array({set[5]["id"]}));
    debug.finish();
}

TEST_CASE("breakpoints: a function in a library is pending until that loads") {
    Host debug("spin");
    const Json set =
        debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "_IO_file_xsputn"}}}}})["breakpoints"];
    CHECK(set[0]["reason"] == "pending");
    CHECK(debug.run_to_stop()["reason"] == "function breakpoint");
    CHECK(debug.take_event("breakpoint")["breakpoint"]["verified"] == true);
    debug.finish();
}

TEST_CASE("breakpoints: one can be set while the program runs") {
    Host debug("spin");
    debug.start();
    debug.wait_for_output("stdout", "spinning");
    debug.break_at({subject_line("lap")});
    debug.wait_for_stop();
    CHECK(debug.frame().line == subject_line("lap"));
    debug.finish();
}

TEST_CASE("breakpoints: a path may hold spaces, quotes and other alphabets") {
    const TemporaryFolder folder;
    const std::string source = folder / "my \"dir\"/it's: é.cpp";
    write_text(source, "int main() {\n    return 0;\n}\n");
    REQUIRE(run({"c++", "-g", source, "-o", folder / "a"}).exit_code == 0);
    Debug debug;
    debug.launch({{"program", folder / "a"}});
    CHECK(debug.break_at(source, {2})[0]["verified"] == true);
    debug.run_to_stop();
    CHECK(debug.frame().source["path"] == source);
    debug.finish();
}

TEST_CASE("breakpoints: a stop in a file that is gone prints nothing to the console") {
    const TemporaryFolder folder;
    write_text(folder / "gone.cpp", "int main() {\n    return 0;\n}\n");
    REQUIRE(run({"c++", "-g", folder / "gone.cpp", "-o", folder / "a"}).exit_code == 0);
    std::filesystem::remove(folder / "gone.cpp");
    Debug debug;
    debug.launch({{"program", folder / "a"}});
    debug.break_at(folder / "gone.cpp", {2});
    debug.run_to_stop();
    CHECK(debug.frame().line == 2);
    CHECK_THAT(debug.output("console"), !has("gone.cpp"));
    debug.finish();
}

TEST_CASE("breakpoints: a client that counts lines from 0 gets them so") {
    Host debug("values", Json::object(), {{"linesStartAt1", false}});
    CHECK(debug.break_at({subject_line("square") - 1})[0]["line"] == subject_line("square") - 1);
    debug.run_to_stop();
    CHECK(debug.frame().line == subject_line("square") - 1);
    CHECK_THAT(debug.console("bt"), has("subject.cpp:" + std::to_string(subject_line("square"))));
    debug.finish();
}

TEST_CASE("breakpoints: Qt Creator, which would drop a pending one, is told that it is verified") {
    Host debug("values", Json::object(), {{"clientID", "QtCreator"}});
    CHECK(debug.Debug::break_at("/not/loaded.cu", {3})[0]["verified"] == true);
    debug.finish();
}

}  // namespace gpudap::test
