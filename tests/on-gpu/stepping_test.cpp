#include <regex>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: step in, over a barrier and off the end, from a function breakpoint") {
    GpuRun debug("steps", "reduce");
    debug.launch({"1"});
    debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "reduce"}}}}});
    CHECK(debug.run_to_stop()["reason"] == "function breakpoint");
    debug.request("setFunctionBreakpoints", {{"breakpoints", Json::array()}});
    CHECK_THROWS_WITH(debug.move("stepOut"), has("A kernel has no caller"));

    debug.break_at({debug.line("call")});
    debug.move("continue");
    debug.break_at({});
    debug.console("gpu focus thread 70");
    debug.move("stepIn");
    CHECK(debug.frame().name == "weigh");
    CHECK(debug.frame().variable("s")["origin"].value == "70");
    debug.move("stepOut");
    for (int step = 0; step < 5; ++step) debug.move("next");
    CHECK(debug.thread_name() == "GPU: reduce block (0,0,0) thread (70,0,0)");
    CHECK(debug.frame().line == debug.line("filled"));
    CHECK(debug.frame().variable("tile")["[127]"].value == "126");

    debug.break_at({debug.line("store")});
    debug.move("continue");
    debug.console("gpu focus thread 70");
    debug.move("next");
    CHECK_THAT(debug.move("next").value("text", ""), has("block (0,0,0) thread (70,0,0), has exited"));
    CHECK_THROWS_WITH(debug.console("gpu focus thread 70"), has("it has exited"));
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

// A recording's snapshots read afresh what a run otherwise remembers across steps, and no tape has those.
TEST_CASE("GPU: steps show the same whether or not they are recorded", "[.live]") {
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/reduce";
    const auto walk = [&program](Json config) {
        config["program"] = program;
        Debug debug;
        debug.launch(config);
        debug.break_at(program + ".cu", {{{"line", mark(program + ".cu", "call")}, {"condition", "i == 0"}}});
        debug.run_to_stop();
        debug.break_at(program + ".cu", {});
        std::string seen;
        for (const char* step : {"stepIn", "next", "stepOut", "next", "next", "next", "next", "next"}) {
            debug.move(step);
            seen += debug.threads().dump() + outline_of(debug.frame().scope("Locals"), "tile");
        }
        debug.finish();
        return std::regex_replace(seen, std::regex("0x[0-9a-f]+|[0-9]{4,}"), "N");
    };
    const TemporaryFolder folder;
    const std::string spared = walk(Json::object());
    CHECK_THAT(spared, has("origin"));
    CHECK(spared == walk({{"record", folder / "run.rec"}}));
    const Outcome replayed = run({built("gpu-dap"), "replay", "--strict", folder / "run.rec"});
    CHECK(replayed.errors.empty());
    CHECK_THAT(replayed.output, has("Stop 9, step") && !has("not recorded"));
}

TEST_CASE("GPU: on a full GPU a step stays on its thread, and a missing block is explained") {
    GpuRun debug("full-gpu", "reduce");
    debug.launch({"8192"});
    debug.break_at({debug.line("weigh")});
    debug.run_to_stop();
    CHECK(debug.threads().size() < 10);
    CHECK_THROWS_WITH(debug.console("gpu focus block 8000"),
                      has("Block (8000,0,0) is not resident") && has(" of 8192: (0,0,0) to ("));
    CHECK_THROWS_WITH(debug.console("cuda block 8000"), has("Resident blocks of reduce"));

    debug.console("gpu focus block 2 thread 37");
    CHECK(debug.move("stepOut")["reason"] == "step");
    CHECK(debug.thread_name() == "GPU: reduce block (2,0,0) thread (37,0,0)");
    CHECK(debug.frame().name == "reduce");
    debug.move("next");
    CHECK(debug.frame().local("i") == "293");
    debug.finish();
}

TEST_CASE("GPU: a step out goes on past another thread's breakpoint, and says so", "[rocm]") {
    GpuRun debug("step-past-other", "shapes");
    debug.launch();
    debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "label"}}}}});
    debug.run_to_stop();
    debug.request("setFunctionBreakpoints", {{"breakpoints", Json::array()}});
    debug.break_at({debug.when("label", "block == 0 && thread == 5")});
    debug.console("gpu focus block 1,1 thread 2,0,0");

    const Json stop = debug.move("stepOut");
    CHECK(stop["reason"] == "step");
    CHECK(debug.thread_name() == "GPU: fill block (1,1,0) thread (2,0,0)");
    CHECK(debug.frame().name == "fill");
    CHECK_THAT(stop.value("text", ""), has("block (0,0,0) thread (0,1,0) met the breakpoint condition"));
    debug.finish();
}

TEST_CASE("GPU: a host thread steps over a launch, and the kernel's breakpoint is still hit", "[rocm]") {
    const bool conditional = GENERATE(false, true);
    GpuRun debug(conditional ? "step-over-launch-conditional" : "step-over-launch", "shapes");
    debug.launch();
    debug.break_at({debug.line("launch"), debug.when("call", conditional ? "block == 4 && thread == 7" : "")});
    debug.run_to_stop();
    // The kernel races with the host's step, which nearly always wins.
    Json stop = debug.move("next");
    if (stop["threadId"] == 1) {
        CHECK(debug.frame().line == debug.line("wait"));
        stop = debug.move("continue");
    }
    CHECK(stop["reason"] == "breakpoint");
    CHECK(debug.frame().line == debug.line("call"));
    if (conditional) {
        CHECK(debug.thread_name() == "GPU: fill block (1,1,0) thread (2,1,0)");
    } else {
        debug.move("stepIn");
        CHECK(debug.frame().name == "label");
        debug.break_at({});
    }
    CHECK(debug.run_to_exit() == 10);
    debug.finish();
}

TEST_CASE("GPU: from a host stop, a running kernel's thread can be picked and stepped", "[rocm]") {
    GpuRun debug("kernel-from-host", "spin");
    debug.launch();
    debug.break_at({debug.line("wait")});
    CHECK(debug.run_to_stop()["threadId"] == 1);
    CHECK(debug.console("gpu focus thread 9") == "spin block (0,0,0) thread (9,0,0)");
    CHECK(debug.stack(Debug::gpu_thread).at(0).evaluate("threadIdx.x").value == "9");
    CHECK(debug.move("next", Debug::gpu_thread)["threadId"] == Debug::gpu_thread);
    CHECK(debug.thread_name() == "GPU: spin block (0,0,0) thread (9,0,0)");
    CHECK(debug.main_frame().line == debug.line("wait"));

    debug.main_frame().evaluate("*stop = 1", "repl");
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 2);
    debug.finish();
}

}  // namespace gpudap::test
