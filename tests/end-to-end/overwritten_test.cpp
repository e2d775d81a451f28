// fixtures/README.md gives the truth for each dump.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

constexpr const char* lost_since_fault = "<may have been overwritten since the fault>";

}  // namespace

TEST_CASE("overwritten: a faulting load leaves the other variables as they were") {
    Core debug("overwritten-load");
    const Frame frame = debug.frame();
    CHECK(frame.local("i") == "5");
    CHECK(frame.local("loaded") == "7");
    CHECK(frame.evaluate("source - table").value == "68719476736");
    debug.finish();
}

TEST_CASE("overwritten: what a loop changes after a faulting store has no value") {
    Core debug("overwritten-loop");
    debug.console("gpu focus thread 5");
    const Frame frame = debug.frame();
    CHECK(frame.local("lap") == lost_since_fault);
    CHECK(frame.local("i") == "5");
    for (const char* const use : {"lap", "table + lap", "print lap", R"(printf "%d", lap)"})
        CHECK_THROWS_WITH(debug.console(use), has("'lap' has no value"));
    CHECK_THAT(debug.console("gpu across lap"), has("overwritten since the fault") && !has("129"));
    CHECK_THAT(debug.console("gpu across i"), has("threadIdx.x"));
    CHECK_THAT(debug.console("info locals"), has(std::string("lap = ") + lost_since_fault) && has("i = 5"));
    debug.finish();
}

TEST_CASE("overwritten: what a caller changes after the function at fault has returned has no value") {
    Core debug("overwritten-return");
    debug.console("gpu focus thread 5");
    const std::vector<Frame> stack = debug.stack();
    CHECK(stack.back().name == "call");
    CHECK(stack.back().local("stage") == lost_since_fault);
    CHECK(stack.back().local("i") == "5");
    debug.finish();
}

TEST_CASE("overwritten: an assert destroys its caller's registers, but not those that were saved on the stack") {
    Core debug("overwritten-assert");
    CHECK(debug.frame(1).local("value") == "<overwritten by __assert_fail>");
    CHECK(debug.frame(1).local("twice") == "<overwritten by __assert_fail>");
    CHECK(debug.frame(2).local("i") == "105");
    CHECK(debug.frame(2).evaluate("i + 1").value == "106");
    debug.finish();
}

TEST_CASE("overwritten: a caller's 64-bit variables are read from where a callee has saved their registers") {
    Core debug("callers");
    debug.console("gpu focus thread 5");
    const Frame outer = debug.frame(2);
    CHECK(outer.local("offset") == "-1099511627781");
    CHECK(outer.local("scale") == "5.25");
    CHECK(outer.variable("cell")["row"].value == "5");
    CHECK(outer.evaluate("row[1] + cell.weight + scale").value == "15.25");
    CHECK(debug.frame(1).local("seed") == "-1099511627780");
    const std::string across = outer.evaluate("gpu across scale + row[1] - 2 * cell.row", "repl").value;
    CHECK_THAT(across, has("3.75 in all 32"));
    debug.finish();
}

TEST_CASE("overwritten: a pointer that has lost its upper register has no value, and is no evidence") {
    Core debug("callers");
    CHECK_THAT(debug.stop.value("text", ""), has("'place' is a null pointer in 32 threads"));
    const Frame inner = debug.frame(1);
    CHECK(inner.local("place") == "<optimized out>");
    CHECK_THROWS_WITH(inner.evaluate("place + 1"), has("'place' has been optimized out"));
    CHECK_THAT(inner.evaluate("gpu across place", "repl").value, has("optimised out") && !has("0x"));
    CHECK(debug.frame().local("place") == "0x0");
    debug.finish();
}

TEST_CASE("overwritten: the console's listings of frames agree with Locals") {
    Core debug("callers");
    debug.console("gpu focus thread 5");
    const std::string arguments = "offset=-1099511627781, scale=5.25) at";
    CHECK_THAT(debug.console("bt"), has(arguments) && has("inner (place=<optimized out>, seed=-1099511627780)"));
    CHECK_THAT(debug.console("bt full"), has(arguments) && has("        a = -3298534883340\n"));
    CHECK_THAT(debug.console("-exec f 2"), has(arguments));
    CHECK_THAT(debug.frame(2).evaluate("info args", "repl").value,
               has("{row = 5, weight = 1.5}") && has("scale = 5.25"));
    debug.finish();
}

}  // namespace gpudap::test
