// What needs a running kernel to show that inherited members can be named.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: inherited members work in conditions, log messages and assignments") {
    GpuRun debug("classes", "classes");
    debug.launch();
    Json logpoint = debug.when("render", "threadIdx.x == 2 && square.order == 2");
    logpoint["logMessage"] = "{square.side} {none}";
    debug.break_at({logpoint, debug.when("draw", "this->side == 5.5f")});
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    CHECK(debug.thread_name() == "GPU: shapes::render block (0,0,0) thread (5,0,0)");
    CHECK_THAT(debug.notices(), has("thread (2,0,0)] 2.5 0x0\n"));

    debug.request("setExpression", {{"expression", "tag"}, {"value", "order + 1"}, {"frameId", debug.frame().id}});
    CHECK(debug.frame(2).variable("square")["shapes::Polygon<4>"]["shapes::Tagged"]["tag"].value == "3");
    debug.frame().evaluate("this->order = 6", "repl");
    CHECK(debug.frame(1).evaluate("square.order").value == "6");
    debug.finish();
}

TEST_CASE("GPU: a condition that names an inherited member alone says how to name it, and a call is refused") {
    GpuRun debug("classes-refused", "classes");
    debug.launch();
    debug.break_at({debug.when("draw", "side == 5.5f"), debug.when("render", "(paint(square, out), 1)")});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("cannot be evaluated in this thread"));
    debug.break_at({debug.when("draw", "side == 5.5f")});
    // The sample ends in a fault.
    const Json fault = debug.move("continue");
    CHECK(fault["reason"] == "exception");
    CHECK_THAT(fault.value("text", ""), has("'out' is a null pointer in 32 threads; 'none' is"));
    debug.finish();
    CHECK_THAT(debug.notices(), has("'this->name'"));
}

}  // namespace gpudap::test
