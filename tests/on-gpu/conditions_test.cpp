// Whatever can be typed in a watch means the same in a condition, a log message and `gpu across`.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

void check_device_memory_from_host(const std::string& scenario, const std::string& search) {
    GpuRun debug(scenario, "conditions");
    debug.begin("launch", {{"gpuSearch", search}});
    Json logpoint = debug.when("filled", "round > 0 && d_cell->count % 2 == 1");
    logpoint["logMessage"] = "round {round}: {d_out[3]} {d_cell->weight} {d_out,3}";
    Json second = debug.when("filled", "fabsf(either[3]) > 1");
    second["hitCondition"] = "2";
    const Json set = debug.break_at({debug.when("filled", "d_out[3] == 9"), second, logpoint});
    CHECK(debug.run_to_stop()["hitBreakpointIds"] == Json::array({set[0]["id"]}));
    CHECK(debug.frame().local("round") == "3");
    CHECK(debug.move("continue")["hitBreakpointIds"] == Json::array({set[1]["id"]}));
    CHECK(debug.frame().local("round") == "5");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
    CHECK_THAT(debug.notices(),
               has("round 1: 0 0.5 {0, 0, 0}\n") && has("round 3: 9 1.5 {0, 3, 6}\n") && !has("round 4"));
}

}  // namespace

TEST_CASE("GPU: conditions on the host read device memory") {
    check_device_memory_from_host("conditions-host", "exact");
}

TEST_CASE("GPU: conditions on the host read device memory when those of kernels are left to the debugger") {
    check_device_memory_from_host("conditions-host-debugger", "debugger");
}

TEST_CASE("GPU: conditions on a tbreak read device memory from the host") {
    GpuRun debug("conditions-tbreak", "conditions");
    debug.begin("launch", {{"stopOnEntry", true}});
    debug.run_to_stop();
    debug.console("tbreak conditions.cu:" + std::to_string(debug.line("filled")) + " if d_out[3] >= 9");
    debug.move("continue");
    CHECK(debug.frame().local("round") == "3");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: conditions and 'gpu across' read arrays and 16-bit floats in a kernel") {
    GpuRun debug("conditions-arrays", "conditions");
    debug.launch();
    Json logpoint = debug.when("hold", "pair[0] == 3");
    logpoint["logMessage"] = "{pair[1]} {steps[2]} {pair.size()} {i,b}";
    debug.break_at({debug.when("hold", "pair[0] == 58 + steps[1] && pair.size() + steps.size() == 5"), logpoint});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK_THAT(debug.thread_name(), has("block (1,0,0) thread (0,0,0)"));
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("pair[1] + steps[0]").value == "61");
    CHECK(frame.evaluate("__half2float(half)").value == "-0");
    CHECK(frame.evaluate("__bfloat162float(brain)").value == "-0");
    CHECK_THAT(debug.console("gpu across __half2float(half)"), has("thread (1,0,0): -5.96046448e-08"));
    CHECK_THAT(debug.console("gpu across __bfloat162float(brain)"), has("thread (1,0,0): -9.18354962e-41"));
    CHECK_THAT(debug.console("gpu across pair[0] + pair.size() + steps[0]"), has("71 + threadIdx.x"));
    CHECK_THAT(debug.console("gpu across row[1]"), has("a GPU thread can make none"));
    CHECK_THROWS_WITH(frame.evaluate("row[1]"), has("a GPU thread can make none"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
    CHECK_THAT(debug.notices(), has("[block (0,0,0) thread (3,0,0)] 9 7 2 0b11\n"));
}

TEST_CASE("GPU: conditions compare references by value, and say why an operator cannot be called") {
    GpuRun debug("conditions-references", "conditions");
    debug.launch();
    debug.break_at({debug.when("hold", "i == 2 && row[1] < 0")});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("a GPU thread can make none"));
    debug.break_at({debug.when("add", "shared == 1070 && own == 52 && max(global, 0) == 30")});
    CHECK_THAT(debug.move("continue").value("text", ""), !has("cannot be evaluated"));
    CHECK_THAT(debug.thread_name(), has("block (1,0,0) thread (6,0,0)"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: conditions that are left to the debugger hold in a library's kernel, with no chatter") {
    GpuRun debug("conditions-library", "reduce");
    debug.begin("launch", {{"program", debug.folder() + "/reduce-linked"}, {"gpuSearch", "debugger"}});
    debug.break_at({debug.when("call", "i == 300"), debug.when("store", "nosuch == 1")});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK(debug.frame().local("i") == "300");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
    CHECK_THAT(debug.notices(), !has("re-setting") && !has("\"i\"") && has("The condition 'nosuch == 1' is not valid"));
}

TEST_CASE("GPU: a condition that is kept for the host goes back to the debugger at its first hit in a kernel") {
    GpuRun debug("conditions-library-pointer", "reduce");
    debug.begin("launch", {{"program", debug.folder() + "/reduce-linked"}, {"gpuSearch", "debugger"}});
    debug.break_at({debug.when("call", "in[i] == 150")});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK(debug.frame().local("i") == "300");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

}  // namespace gpudap::test
