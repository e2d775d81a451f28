#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// cuda-gdb must not mistake host memory for the device's, though it answers for a device that is not there.
std::string each_debugger(bool cuda) {
    return cuda ? need_cuda_gdb() : "gdb";
}

}  // namespace

TEST_CASE("variables: structs, classes and pointers open") {
    Host debug("values", {{"debuggerPath", each_debugger(GENERATE(false, true))}});
    const Frame frame = debug.run_to("return");
    CHECK(frame.evaluate("pointer->y + *small + million[7]").value == "9");
    CHECK(frame.scope_names() == std::vector<std::string>{"Locals", "Registers"});
    CHECK(frame.local("point") == "{x = 1, y = 2}");
    const Variable shape = frame.variable("shape");
    CHECK(shape.type == "const Shape");
    CHECK(shape["origin"]["y"].value == "4");
    CHECK(shape["sides_"].value == "3");
    CHECK_THAT(shape["Named"]["name"].value, has("\"triangle\""));
    CHECK(frame.variable("pointer")["x"].value == "1");
    CHECK(frame.variable("null").reference == 0);
    CHECK(frame.variable("wild")["x"].value == "<unreadable>");
    CHECK(frame.scope("Locals").children({{"start", 1}, {"count", 2}}).size() == 2);
    debug.finish();
}

TEST_CASE("variables: arrays come in pages, however long") {
    Host debug("values");
    const Frame frame = debug.run_to("return");
    const Variable small = frame.variable("small");
    CHECK(small.indexed == 250);
    CHECK(small.children().size() == 250);
    CHECK(small.children({{"filter", "named"}}).empty());
    CHECK(small.children({{"start", 250}}).empty());
    const std::vector<Variable> page = small.children({{"filter", "indexed"}, {"start", 190}, {"count", 100}});
    REQUIRE(page.size() == 60);
    CHECK(page[59].name == "[249]");
    CHECK(page[59].value == "747");

    const Variable million = frame.evaluate("million");
    CHECK(million.indexed == 1'000'000);
    CHECK(million.children({{"start", 999'950}, {"count", 100}}).at(49).value == "999999");
    const std::vector<Variable> unpaged = million.children();
    REQUIRE(unpaged.size() == 1001);
    CHECK(unpaged.back().name == "[1000..999999]");
    CHECK(unpaged.back()["[1001]"].value == "1001");
    debug.finish();
}

TEST_CASE("variables: a shadowed name shows both values") {
    Host debug("values");
    const Frame frame = debug.run_to("inner");
    CHECK(frame.local("total") == "-1");
    CHECK(frame.local("total (outer)") == "30");
    debug.finish();
}

TEST_CASE("variables: an expression is evaluated in its frame, and once") {
    Host debug("values");
    const Frame callee = debug.run_to("square");
    debug.break_at({});
    CHECK(debug.frame(1).evaluate("point.x + small[2]").value == "7");
    CHECK_THROWS_WITH(callee.evaluate("point"), has("No symbol \"point\""));
    CHECK_THROWS_WITH(callee.evaluate("*(int*)0"), has("Cannot access memory"));
    CHECK_THROWS_WITH(callee.evaluate("1\n-gdb-exit"), has("No symbol"));
    CHECK(callee.evaluate("square(5)").value == "25");
    CHECK_THROWS_WITH(callee.evaluate("calls++", "hover"), has("hover"));
    CHECK(callee.evaluate("calls", "hover").value == "1");
    debug.finish();
}

TEST_CASE("variables: a handle from before an assignment shows the new value") {
    Host debug("values", {{"debuggerPath", each_debugger(GENERATE(false, true))}});
    const Frame frame = debug.run_to("return");
    const Variable origin = frame.variable("shape")["origin"];
    CHECK(origin["x"].value == "3");
    frame.evaluate("*(int*)&shape.origin.x = 30", "repl");
    CHECK(origin["x"].value == "30");
    frame.evaluate("-exec set var *(int*)&shape.origin.x = 31", "repl");
    CHECK(origin["x"].value == "31");
    debug.finish();
}

TEST_CASE("variables: bytes that are not UTF-8 and coloured errors reach the client as plain text") {
    Host debug("values",
               {{"args", {"values", "<", "/dev/null"}}, {"debuggerArgs", {"-nx", "-iex", "set style enabled on"}}});
    const Frame frame = debug.run_to("return");
    CHECK_THAT(frame.evaluate(R"("caf\351 \033\a")").value, has(R"(caf\351 \033\a)"));
    CHECK_THAT(debug.console(R"(-exec echo caf\351)"), has("caf\uFFFD"));
    CHECK_THROWS_WITH(frame.evaluate("nosuch"), R"(No symbol "nosuch" in current context.)");
    debug.finish();
}

TEST_CASE("variables: the debugger's variable objects do not pile up") {
    const TemporaryFolder folder;
    Host debug("values", {{"debuggerPath", folder.script("gdb", "tee " + folder / "commands" + R"( | gdb "$@")")}});
    debug.run_to("loop").variable("shape");
    debug.move("continue");
    debug.console("1");
    const auto times_sent = [&folder](const std::string& command) {
        return run({"grep", "-c", "--", command, folder / "commands"}).output;
    };
    CHECK(std::stoi(times_sent("-var-delete")) > 3);
    // The console's is the one that is left.
    CHECK(std::stoi(times_sent("-var-delete")) + 1 >= std::stoi(times_sent("-var-create")));
    debug.finish();
}

}  // namespace gpudap::test
