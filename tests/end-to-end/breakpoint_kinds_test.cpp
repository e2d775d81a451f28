#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

Json at_square(Json options) {
    options["line"] = subject_line("square");
    return options;
}

}  // namespace

TEST_CASE("hit counts: they count the hits that meet the condition") {
    const auto [options, expected] =
        GENERATE(table<std::string, std::string>({{R"({"hitCondition": "2"})", "1"},
                                                  {R"({"hitCondition": "> 3"})", "34"},
                                                  {R"({"hitCondition": "% 2"})", "13"},
                                                  {R"({"hitCondition": "<= 2", "condition": "value > 1"})", "23"}}));
    Host debug("values");
    debug.break_at({at_square(Json::parse(options)), subject_line("return")});
    std::string seen;
    for (debug.run_to_stop(); debug.frame().name == "square"; debug.move("continue"))
        seen += debug.frame().local("value");
    CHECK(seen == expected);
    debug.finish();
}

TEST_CASE("logpoints: they print and go on, and a breakpoint at the same place still stops") {
    const TemporaryFolder folder;
    Host debug("values", {{"record", folder / "run.rec"}});
    debug.break_at({at_square({{"logMessage", "{{{value}}} %d \"{nosuch}\" {square(1)}"}, {"hitCondition", ">3"}})});
    debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "square"}, {"condition", "value == 4"}}}}});
    CHECK(debug.run_to_stop()["reason"] == "function breakpoint");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output("console"),
               !has("{2}") && has("{3} %d \"<No symbol \"nosuch\"") && has("{4} %d") && has("<Cannot call"));
    debug.finish();
    CHECK(debug.count_events("stopped") == 1);
    check_strict(folder / "run.rec");
}

TEST_CASE("logpoints: a step over or out of one ends where it would have") {
    Host debug("values");
    debug.run_to("loop");
    debug.break_at(
        {at_square({{"logMessage", "log {value}"}}), {{"line", subject_line("inner")}, {"logMessage", "inner"}}});
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().line == subject_line("loop") - 1);
    debug.move("next");
    CHECK(debug.move("stepIn")["reason"] == "step");
    CHECK(debug.frame().name == "square");
    debug.move("stepOut");
    debug.move("stepOut");
    CHECK(debug.frame().name == "main");
    CHECK(debug.frame().local("(return value)") == "44");
    CHECK_THAT(debug.output("console"), has("log 0\nlog 1\nlog 2\nlog 3\nlog 4\ninner\n"));
    debug.finish();
}

TEST_CASE("breakpoints: one in a header's template binds in every instance, in every file") {
    Host debug("containers");
    const std::string header = fixture("host/modes.hpp");
    debug.Debug::break_at(header, {mark(header, "twice")});
    debug.run_to_stop();
    CHECK(debug.frame().name == "twice<long>");
    debug.move("continue");
    CHECK(debug.frame().name == "twice<float>");
    debug.move("continue");
    CHECK(debug.frame().name == "twice<int>");
    debug.finish();
}

TEST_CASE("breakpoints: one made in the console shows in the editor, which can keep or remove it") {
    Host debug("values", {{"stopOnEntry", true}});
    debug.run_to_stop();
    debug.console("break square if value > 1");
    const Json made = debug.take_event("breakpoint");
    CHECK(made["reason"] == "new");
    CHECK(made["breakpoint"]["source"]["path"] == subject_source());
    CHECK(debug.break_at({subject_line("square")})[0] == made["breakpoint"]);
    CHECK(debug.move("continue")["hitBreakpointIds"] == Json::array({made["breakpoint"]["id"]}));
    CHECK(debug.frame().local("value") == "2");

    debug.break_at({subject_line("inner")});
    debug.console("disable");
    CHECK(debug.take_event("breakpoint")["breakpoint"]["verified"] == false);
    debug.console("delete");
    CHECK(debug.take_event("breakpoint")["reason"] == "removed");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("breakpoint locations: only lines with code are offered") {
    Host debug("values");
    const auto lines = [&debug](const std::string& path, int first, int last) {
        return debug.request("breakpointLocations",
                             {{"source", {{"path", path}}}, {"line", first}, {"endLine", last}})["breakpoints"];
    };
    const int comment = subject_line("comment");
    CHECK(lines(subject_source(), comment, comment + 3) ==
          Json::array({{{"line", comment + 2}}, {{"line", comment + 3}}}));
    CHECK(lines(subject_source(), 100000, 2000000000).empty());
    CHECK(lines("/no/such.cpp", 1, 5).empty());
    debug.finish();
}

TEST_CASE("data breakpoints: a write and a read stop, with the values") {
    const TemporaryFolder folder;
    Host debug("writes", {{"record", folder / "run.rec"}});
    const Frame frame = debug.run_to_mode("writes");
    debug.Debug::break_at(modes_source(), {});
    const Json id = debug.request("dataBreakpointInfo", {{"name", "watched"}, {"frameId", frame.id}})["dataId"];
    const Json set =
        debug.request("setDataBreakpoints",
                      {{"breakpoints",
                        {{{"dataId", "nonsense"}},
                         {{"dataId", id}, {"condition", "watched > 10"}, {"hitCondition", "2"}}}}})["breakpoints"];
    CHECK(set[0]["verified"] == false);
    CHECK(set[1]["verified"] == true);
    const Json stop = debug.move("continue");
    CHECK(stop["reason"] == "data breakpoint");
    CHECK(stop["description"] == "Changed from 20 to 30");
    CHECK_THAT(debug
                   .request("dataBreakpointInfo",
                            {{"name", "round"}, {"variablesReference", debug.frame().scope("Locals").reference}})
                   .value("dataId", ""),
               has("int"));
    CHECK_THAT(debug.request("dataBreakpointInfo", {{"name", "million"}}).value("description", ""),
               has("32 bytes at most"));
    CHECK(debug.request("dataBreakpointInfo", {{"name", "watched + 1"}})["dataId"].is_null());

    debug.request("setDataBreakpoints", {{"breakpoints", {{{"dataId", id}, {"accessType", "read"}}}}});
    CHECK(debug.move("continue")["description"] == "Accessed, and holds 40");
    CHECK(debug.frame().line == mark(modes_source(), "read"));
    debug.finish();
    check_strict(folder / "run.rec");
}

TEST_CASE("instruction breakpoints: they can be set while it runs, and a bad address wedges nothing") {
    Host debug("spin");
    const std::string lap = debug.run_to("lap").address;
    const std::string second = debug.disassemble(lap, 1, 1)[0]["address"];
    debug.break_at({});
    debug.request("continue", {{"threadId", 1}});
    const auto offset = std::stoll(second, nullptr, 16) - std::stoll(lap, nullptr, 16);
    const Json set = debug.request("setInstructionBreakpoints",
                                   {{"breakpoints",
                                     {{{"instructionReference", "0x1"}},
                                      {{"instructionReference", "what"}},
                                      {{"instructionReference", lap}, {"offset", offset}}}}})["breakpoints"];
    CHECK_THAT(set[0].value("message", ""), has("no code at 0x1"));
    CHECK(set[1]["verified"] == false);
    CHECK(debug.wait_for_stop()["reason"] == "instruction breakpoint");
    CHECK(std::stoll(debug.frame().address, nullptr, 16) == std::stoll(second, nullptr, 16));
    debug.request("restart");
    CHECK_THAT(debug.take_event("breakpoint")["breakpoint"].value("message", ""), has("last run"));
    debug.finish();
}

TEST_CASE("exception filters: a throw and a catch stop, for the types that are asked for") {
    Host debug("throws");
    const Json set =
        debug.request("setExceptionBreakpoints",
                      {{"filters", {"catch", "other"}},
                       {"filterOptions", {{{"filterId", "throw"}, {"condition", "runtime_error"}}}}})["breakpoints"];
    CHECK(set[0]["verified"] == true);
    CHECK(set[1]["verified"] == false);
    CHECK(debug.run_to_stop()["description"] == "C++ exception caught");
    const Json stop = debug.move("continue");
    CHECK(stop["reason"] == "exception");
    CHECK(stop["description"] == "C++ exception thrown");
    CHECK(debug.frame(1).line == mark(modes_source(), "second throw"));
    debug.request("setExceptionBreakpoints", {{"filters", Json::array()}});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

}  // namespace gpudap::test
