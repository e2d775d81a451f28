#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: stop in a kernel, pick a thread, read each frame, step and run to the end", "[rocm]") {
    GpuRun debug("tour", "reduce");
    debug.launch();
    CHECK(debug.break_at({debug.line("weigh")})[0]["verified"] == false);
    const Json stop = debug.run_to_stop();
    CHECK(stop["reason"] == "breakpoint");
    CHECK(stop["hitBreakpointIds"] == Json{1});
    const Json bound = debug.take_event("breakpoint")["breakpoint"];
    CHECK(bound["verified"] == true);
    CHECK(bound["line"] == debug.line("weigh"));
    CHECK(debug.count_events("breakpoint") == 1);
    CHECK_THAT(debug.thread_name(), has("GPU: reduce block ("));

    CHECK(debug.console("gpu focus block 2 thread 37") == "reduce block (2,0,0) thread (37,0,0)");
    debug.take_event("invalidated");
    CHECK(debug.thread_name() == "GPU: reduce block (2,0,0) thread (37,0,0)");
    const std::vector<Frame> stack = debug.stack();
    REQUIRE(stack.size() == 2);
    CHECK(stack[0].line == debug.line("weigh"));
    CHECK(stack[1].line == debug.line("call"));
    CHECK(stack[0].variable("s")["origin"].value == "293");
    CHECK(stack[1].local("i") == "293");
    CHECK(stack[1].local("tid") == "37");
    CHECK(stack[0].local("weighted") == "293");
    CHECK(stack[1].evaluate("in[i] + 1").value == "147.5");
    const Variable facts = stack[1].scope("GPU");
    CHECK(facts["blockIdx"].value == "(2,0,0)");
    CHECK(facts["blockDim"].value == "(128,1,1)");
    const int warp_size = is_rocm() ? debug.warp_size() : 32;
    CHECK(facts["warp"].value == std::to_string(37 / warp_size));
    CHECK(facts["lane"].value == std::to_string(37 % warp_size));

    const Frame host = debug.main_frame();
    CHECK(host.local("n") == "512");
    CHECK(host.scope_names() == std::vector<std::string>{"Locals", "Registers"});
    CHECK(stack[1].evaluate("i").value == "293");
    CHECK(host.evaluate("blocks").value == "4");

    CHECK(debug.move("stepOut")["reason"] == "step");
    CHECK(debug.thread_name() == "GPU: reduce block (2,0,0) thread (37,0,0)");
    CHECK(debug.frame().line == debug.line("call"));
    debug.main_frame();
    debug.move("next");
    debug.move("next");
    CHECK(debug.thread_name() == "GPU: reduce block (2,0,0) thread (37,0,0)");
    CHECK(debug.frame().line == debug.line("odd"));
    CHECK(debug.frame().local("i") == "293");

    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.output() == "first tile value 1\nblock 0 sums to 8128 (" + by_vendor("cuda", "hip") + "Success)\n");
    CHECK(debug.output("stderr").empty());
    debug.finish();
}

TEST_CASE("GPU: a condition set before the launch stops in the thread that meets it", "[rocm]") {
    GpuRun debug("condition", "reduce");
    debug.break_at({debug.when("call", "i == 300")});
    debug.launch();
    debug.run_to_stop();
    CHECK(debug.thread_name() == "GPU: reduce block (2,0,0) thread (44,0,0)");
    CHECK(debug.frame().line == debug.line("call"));
    CHECK(debug.frame().local("i") == "300");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a condition may name a device function's local, and one with a typo is reported", "[rocm]") {
    GpuRun debug("conditions-checked", "reduce");
    debug.launch();
    debug.break_at({debug.when("call", "ii == 300"), debug.when("weigh", "weighted == 131")});
    CHECK(debug.run_to_stop()["hitBreakpointIds"] == Json{2});
    CHECK(debug.thread_name() == "GPU: reduce block (1,0,0) thread (3,0,0)");
    CHECK_THAT(debug.output("stderr"), has("The condition 'ii == 300' is not valid here") && !has("weighted"));
    debug.finish();
}

TEST_CASE("GPU: the focus moves through a 2-D grid of 3-D blocks, by either command") {
    GpuRun debug("shapes", "shapes", {{"supportsInvalidatedEvent", false}});
    debug.launch();
    debug.break_at({debug.line("twice")});
    debug.run_to_stop();

    debug.console("gpu focus block 2,1 thread (4,3,1)");
    CHECK(debug.wait_for_stop()["threadId"] == Debug::gpu_thread);
    const std::vector<Frame> stack = debug.stack();
    REQUIRE(stack.size() == 3);
    CHECK(stack[0].local("doubled") == "10");
    CHECK(stack[1].local("thread") == "39");
    const Variable cell = stack[2].variable("cell");
    CHECK(stack[0].scope("GPU")["gridDim"].value == "(3,2,1)");
    CHECK(cell["corners"]["[2]"].value == "50039");
    const Variable table = stack[2].variable("table");
    CHECK(table.indexed == 2000);
    CHECK(table.children({{"start", 1999}, {"count", 1}}).at(0).value == "51999");
    CHECK(stack[2].evaluate("cell.weight = 4", "repl").value == "4");
    CHECK(cell["weight"].value == "4");

    CHECK(debug.console("gpu focus warp 0") == "fill block (2,1,0) thread (2,1,0)");
    debug.wait_for_stop();
    CHECK(debug.frame(2).variable("cell")["weight"].value == "0.5");
    CHECK_THROWS_WITH(debug.console("gpu focus warp 1 lane 8"), has("has 40 threads"));
    CHECK_THAT(debug.console("cuda block (1,0,0) thread (3,0,1)"), has("Switching focus"));
    debug.wait_for_stop();
    CHECK(debug.thread_name() == "GPU: fill block (1,0,0) thread (3,0,1)");
    CHECK(debug.frame(1).local("thread") == "23");
    debug.break_at({debug.line("label")});
    debug.move("continue");
    CHECK(debug.thread_name() == "GPU: fill block (1,0,0) thread (3,0,1)");

    debug.break_at({});
    CHECK(debug.run_to_exit() == 10);
    std::string expected = "before\n";
    for (int line = 0; line < 200; ++line) expected += "device line " + std::to_string(line) + "\n";
    CHECK(debug.output() == expected + "last label 5039\n");
    debug.finish();
}

TEST_CASE("GPU: host memory stays the host's before, while and after the program uses the GPU") {
    GpuRun debug("memory-kinds", "memory");
    debug.launch();
    debug.break_at({debug.line("before"), debug.line("initialised"), debug.line("filled"), debug.line("reset")});
    debug.run_to_stop();
    CHECK(debug.frame().evaluate("heap[1]").value == "11");
    debug.move("continue");
    CHECK(debug.frame().evaluate("heap[1]").value == "11");

    debug.move("continue");
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("heap[1]").value == "11");
    CHECK(frame.evaluate("pinned[1]").value == "22");
    CHECK(frame.evaluate("managed[1]").value == "33");
    CHECK(frame.evaluate("pairs[1].second").value == "44");
    CHECK(frame.evaluate("pairs->first").value == "4");
    CHECK(frame.evaluate("pairs[1].high + (*(pairs + 1)).low").value == "12");
    CHECK(frame.evaluate("pairs->next->second").value == "44");
    CHECK(frame.evaluate("pairs->next[0].list[1]").value == "55");
    CHECK(frame.evaluate("(char*)&pairs[1].second - (char*)&pairs->next->first").value == "4");

    const Variable first = frame.variable("pairs").children().at(0);
    CHECK(first["first"].value == "4");
    CHECK(first["next"].children().at(0)["list"]["[1]"].value == "55");
    CHECK(frame.evaluate("pairs[0]@2")["[1]"]["high"].value == "9");
    CHECK(frame.evaluate("pairs[0]@1500").children({{"start", 1499}, {"count", 1}}).at(0)["first"].value == "66");
    CHECK(frame.evaluate("pairs->first = 5", "repl").value == "5");
    CHECK(first["first"].value == "5");

    debug.move("continue");
    CHECK(debug.frame().evaluate("heap[1]").value == "11");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a host frame reads device memory through its pointers") {
    GpuRun debug("host-view", "shapes");
    debug.launch();
    debug.break_at({debug.line("launch"), debug.line("store"), debug.line("done")});
    CHECK(debug.run_to_stop()["threadId"] == 1);
    CHECK_THROWS_WITH(debug.console("gpu focus"), has("No kernel is running"));
    CHECK(debug.move("continue")["threadId"] == Debug::gpu_thread);
    debug.break_at({debug.line("done")});

    CHECK(debug.move("continue")["threadId"] == 1);
    CHECK_THROWS_WITH(debug.stack(Debug::gpu_thread), has("is not a thread"));
    const Frame host = debug.frame();
    CHECK(host.evaluate("labels[239]").value == "5039");
    CHECK(host.evaluate("labels[41] + *(labels + 2) * 2").value == "1005");
    CHECK(host.evaluate("labels[40]@3").value == "{1000, 1001, 1002}");
    CHECK(host.evaluate("*(int(*)[2])(labels + 80)").value == "{2000, 2001}");
    CHECK(host.evaluate("*&last").value == "5039");
    CHECK(host.evaluate("labels + 7").children().at(0).value == "7");
    CHECK(host.evaluate("labels[0] = 77", "repl").value == "77");
    CHECK(host.variable("labels").children().at(0).value == "77");
    CHECK_THAT(host.evaluate("print labels[1]", "repl").value, has("= 1"));
    CHECK(debug.run_to_exit() == 10);
    debug.finish();
}

}  // namespace gpudap::test
