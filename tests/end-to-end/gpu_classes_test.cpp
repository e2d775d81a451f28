// These read a real dump of fixtures/samples/classes.cu, which has faulted in `Square::draw`.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("GPU classes: an inherited member can be named") {
    Core debug("classes");
    debug.console("gpu focus thread 3");
    const std::vector<Frame> stack = debug.stack();
    for (const char* const context : {"watch", "hover", "repl"}) {
        CHECK(stack.at(0).evaluate("tag", context).value == "7");
        CHECK(stack.at(0).evaluate("this->side * order + flags.depth", context).value == "4");
        CHECK(stack.at(1).evaluate("square.tag + same->order", context).value == "9");
        CHECK(stack.at(2).evaluate("fabsf(-copies[square.order - 1].side)", context).value == "3.5");
    }
    CHECK_THAT(stack.at(2).evaluate("print/x square.tag + 9", "repl").value, has("= 0x10"));
    CHECK_THAT(stack.at(0).evaluate("gpu across side", "repl").value, has("thread (31,0,0): 31.5"));
    CHECK_THAT(stack.at(2).evaluate("gpu across square.side", "repl").value, has("thread (31,0,0): 31.5"));
    CHECK_THROWS_WITH(stack.at(0).evaluate("colour"), has("No symbol \"colour\""));
    CHECK_THROWS_WITH(stack.at(2).evaluate("square.colour"), has("no member named colour"));
    debug.finish();
}

TEST_CASE("GPU classes: names that the compiler made up are not shown") {
    Core debug("classes");
    CHECK(debug.frame(1).name == "shapes::paint");
    const Variable square = debug.frame(2).variable("square");
    CHECK_THAT(square.value, has("{<shapes::Polygon<4>> = {<shapes::Tagged> = {tag = 7}, side = 0.5}, "));
    const Variable tag = square["shapes::Polygon<4>"]["shapes::Tagged"]["tag"];
    CHECK(tag.value == "7");
    CHECK(debug.frame(2).evaluate(tag.evaluate_name).value == "7");

    std::string fields;
    for (const Variable& field : square["flags"].children()) fields += field.name + "=" + field.value + " ";
    CHECK(fields == "filled=1 layer=5 depth=-3 ");
    debug.finish();
}

TEST_CASE("GPU classes: a cast to a base class that lies further in is refused") {
    Core debug("classes");
    CHECK(debug.frame(2).evaluate("*(int*)&square").value == "7");
    CHECK_THROWS_WITH(debug.frame(2).evaluate("*(Layered*)&square"), has("second base class"));
    debug.finish();
}

TEST_CASE("GPU classes: a null pointer is not named after a kernel that is not loaded") {
    Core debug("classes");
    const Frame kernel = debug.frame(2);
    CHECK(kernel.local("none") == "0x0");
    CHECK(kernel.evaluate("none + 2").value == "0x8");
    CHECK(kernel.variable("square")["texture"].value == "0x0");
    CHECK(kernel.variable("square")["texture"].reference == 0);
    CHECK_THAT(kernel.evaluate("square").value, has("texture = 0x0}"));
    CHECK_THAT(kernel.evaluate("gpu across none", "repl").value, has("0x0 in all 32 threads"));
    for (const char* const command : {"print square", "info args", "bt"})
        CHECK_THAT(kernel.evaluate(command, "repl").value, has("0x0") && !has("unused"));
    CHECK_THAT(kernel.local("label"), has("\"0x0 <kept>"));
    debug.finish();
}

}  // namespace gpudap::test
