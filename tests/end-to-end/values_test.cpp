#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// gdb has Python and its pretty-printers, and conda-forge's cuda-gdb has neither.
Json with_python(bool has_python) {
    return {{"debuggerPath", has_python ? "gdb" : need_cuda_gdb()}};
}

}  // namespace

TEST_CASE("values: vectors and strings read well, with Python or without") {
    Host debug("containers", with_python(GENERATE(true, false)));
    const Frame frame = debug.run_to_mode("containers");
    const Variable locals = frame.scope("Locals");
    CHECK(locals["few"].value == "size=3 {1, 2, 3}");
    CHECK(locals["none"].value == "size=0");
    CHECK(locals["text"].value == R"("two\000words")");
    CHECK(locals["words"]["[0]"].value == R"("one")");
    CHECK(locals["words"]["[1]"].value == R"("")");
    CHECK(locals["record"]["marks"].value == "size=1 {4}");
    CHECK(frame.evaluate("record.label", "hover").value == R"("r")");
    CHECK(locals["wide"].children({{"start", 199}, {"count", 1}}).at(0).name == "[199]");

    const Variable many = locals["many"];
    CHECK(many.indexed == 1'000'000);
    CHECK(many.children({{"start", 999'999}, {"count", 100}}).at(0).value == "7");
    CHECK(debug.read_memory(many.memory, 4) == "07 00 00 00");
    for (const char* name : {"garbage", "huge", "garbage_text"}) {
        CHECK_THAT(locals[name].value, has("not valid"));
        CHECK(locals[name].reference == 0);
    }
    debug.finish();
}

TEST_CASE("values: pretty-printed containers open a page at a time") {
    // A gdb from conda-forge does not look for the system's printers.
    Host debug("containers", {{"debuggerArgs",
                               {"-nx", "-iex", "add-auto-load-scripts-directory /usr/share/gdb/auto-load", "-iex",
                                "add-auto-load-safe-path /usr/share/gdb/auto-load"}}});
    const Frame frame = debug.run_to_mode("containers");
    const Variable names = frame.variable("names");
    CHECK_THAT(names.value, has("std::map with 2 elements"));
    CHECK(names["[2]"].value == R"("b")");
    const Variable chain = frame.variable("chain");
    CHECK(chain.children().size() == 201);
    CHECK(chain["[more]"]["[more]"].children().size() == 50);
    CHECK(chain.set("[3]", "8").value == "8");
    CHECK_THAT(frame.evaluate("chain").value, has("[3] = 8"));
    debug.finish();
}

TEST_CASE("values: CUDA's small types read as numbers on one line") {
    Host debug("containers");
    const Frame frame = debug.run_to_mode("containers");
    CHECK(frame.local("half") == "1.5");
    CHECK(frame.local("brains") == "{-2.75, inf}");
    CHECK(frame.variable("brains")["[0]"].value == "-2.75");
    CHECK(frame.variable("corners")["[0]"].value == "{x = 1, y = 2.5, z = -3}");
    debug.finish();
}

TEST_CASE("values: every evaluateName gives the value that it is the name of") {
    const bool of_containers = GENERATE(true, false);
    Host debug(of_containers ? "containers" : "values", with_python(GENERATE(true, false)));
    const Frame frame = of_containers ? debug.run_to_mode("containers") : debug.run_to("return");
    std::vector<Variable> pending;
    for (const char* name : of_containers ? std::vector{"record", "corners", "words"}
                                          : std::vector{"shape", "&shape", "*pointer", "&pointer", "small[1]@2"})
        pending.push_back(frame.evaluate(name));
    int leaves = 0;
    for (std::size_t index = 0; index < pending.size(); ++index) {
        for (const Variable& child : Variable(pending[index]).children()) {
            INFO(child.evaluate_name);
            if (child.reference != 0) pending.push_back(child);
            if (child.reference == 0) CHECK(frame.evaluate(child.evaluate_name).value == child.value);
            leaves += child.reference == 0 ? 1 : 0;
        }
    }
    CHECK(leaves >= 14);
    debug.finish();
}

TEST_CASE("values: locals, members, elements and expressions can be set, and the program sees it") {
    const TemporaryFolder folder;
    Host debug("containers", {{"record", folder / "run.rec"}});
    const Frame frame = debug.run_to_mode("containers");
    CHECK(frame.scope("Locals").set("minus", "6 * 7").value == "42");
    CHECK(frame.variable("few").set("[1]", "minus + 1").value == "43");
    CHECK(frame.variable("many").set("[999999]", "1").value == "1");
    // What it shows is what fits.
    CHECK(frame.variable("record").set("level", "10").value == "2");
    CHECK(frame.evaluate("record.flag").value == "1");
    CHECK(debug.request("setExpression",
                        {{"expression", "corners[0].x"}, {"value", "1.25"}, {"frameId", frame.id}})["value"] == "1.25");
    CHECK_THROWS_WITH(frame.scope("Locals").set("minus", "nosuch"), has("No symbol"));
    CHECK_THROWS_WITH(frame.scope("Locals").set("nosuch", "1"), has("no variable 'nosuch'"));
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.output().starts_with("43 42 2.5\n"));
    debug.finish();
    check_strict(folder / "run.rec");
}

TEST_CASE("values: a shadowed one is never set in place of the other") {
    Host debug("values");
    const Frame frame = debug.run_to("inner");
    CHECK(frame.variable("total (outer)").evaluate_name.empty());
    CHECK_THROWS_WITH(frame.scope("Locals").set("total (outer)", "5"), has("cannot be changed"));
    CHECK(frame.local("total") == "-1");
    debug.finish();
}

TEST_CASE("values: a hover runs nothing, not even an operator") {
    const TemporaryFolder folder;
    Host debug("containers", with_python(GENERATE(true, false)));
    const Frame frame = debug.run_to_mode("containers");
    CHECK_THROWS_WITH(frame.evaluate("counting[0]", "hover"), has("Cannot call functions"));
    CHECK_THROWS_WITH(frame.evaluate("$_shell(\"touch " + folder / "made\")", "hover"), has("hover"));
    CHECK(frame.evaluate("counting.reads", "hover").value == "1");
    debug.finish();
}

TEST_CASE("values: hexadecimal is given where it is asked for, and nowhere else") {
    Host debug("containers");
    const Frame frame = debug.run_to_mode("containers");
    const Json hex = {{"format", {{"hex", true}}}};
    CHECK(frame.evaluate("minus,x").value == "0xfffffffe");
    const Variable few = debug.evaluate({{"expression", "few"}, {"frameId", frame.id}, {"format", hex["format"]}});
    CHECK(few.value == "size=3 {0x1, 0x2, 0x3}");
    CHECK(few["[2]"].value == "0x3");
    CHECK(few["[2]"].memory.empty());
    CHECK(frame.variable("record").children(hex).at(3).value == "0x5");
    CHECK(frame.variable("corners").children(hex).at(0).value == "{x = 1, y = 2.5, z = -3}");
    CHECK(frame.local("minus") == "-2");
    debug.finish();
}

TEST_CASE("values: what a step out returns is shown once, in a replay too") {
    const TemporaryFolder folder;
    Host debug("values", {{"record", folder / "run.rec"}});
    debug.break_at({{{"line", subject_line("square")}, {"condition", "value == 3"}}});
    debug.run_to_stop();
    debug.move("stepOut");
    CHECK(debug.frame().scope("Locals").children().at(0).name == "(return value)");
    CHECK(debug.frame().local("(return value)") == "9");
    CHECK_THROWS(debug.frame(1).local("(return value)"));
    debug.move("next");
    CHECK_THROWS(debug.frame().local("(return value)"));
    debug.finish();
    CHECK_THAT(replay(folder / "run.rec").output, has("(return value) = 9"));
}

TEST_CASE("completions: names, members and commands") {
    Host debug("values");
    const Frame frame = debug.run_to("return");
    const auto complete = [&](const std::string& text, int column) {
        const Json body = debug.request("completions", {{"text", text}, {"column", column}, {"frameId", frame.id}});
        std::string words;
        for (const Json& item : body["targets"])
            words += item["label"].get<std::string>() + "/" + item["length"].dump() + " ";
        return words;
    };
    CHECK(complete("1 + shape.ori + 2", 14) == "origin/3 ");
    CHECK(complete("pointer->", 10) == "x/0 y/0 ");
    CHECK(complete("\"é😀\"[0] + millio", 18) == "million/6 ");
    CHECK(complete("info loca", 10) == "locals/4 ");
    CHECK(complete("-exec tbrea", 12) == "tbreak/5 ");
    CHECK(complete("gpu focus bl", 13) == "block/2 ");
    CHECK_THAT(complete("backtr", 7), has("backtrace/6"));
    debug.finish();
}

}  // namespace gpudap::test
