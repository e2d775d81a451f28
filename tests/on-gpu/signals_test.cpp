// The program gets its own signals while a kernel runs, and none of the debugger's.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: signals that the host handles while a kernel runs are delivered with no stop") {
    GpuRun debug("signals-handled", "signalled");
    debug.launch({"ticks"});
    debug.break_at({debug.line("freed")});
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    CHECK(debug.main_frame().evaluate("ticks").value == "3");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a program that waits for SIGINT is paused in its kernel, and sees no signal") {
    const bool through_pipe = GENERATE(false, true);
    GpuRun debug(through_pipe ? "signals-awaited-pipe" : "signals-awaited", "signalled");
    Json config = {{"args", "waits"}};
    if (through_pipe) config["pipeTransport"] = {{"pipeProgram", "sh"}, {"pipeArgs", {"-c"}}};
    debug.begin("launch", config);
    debug.break_at({debug.line("spin")});
    debug.run_to_stop();
    debug.break_at({});
    for (int round = 0; round < 2; ++round) {
        debug.request("continue", {{"threadId", Debug::gpu_thread}});
        CHECK(debug.move("pause")["reason"] == "pause");
        CHECK(debug.thread_name() == "GPU: spin block (0,0,0) thread (0,0,0)");
        CHECK(debug.frame().line == debug.line("spin"));
    }
    debug.main_frame().evaluate("*stop = 1", "repl");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a step that never ends is paused in a program that waits for SIGINT", "[.live]") {
    Debug debug;
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/signalled";
    debug.launch({{"program", program}, {"args", "waits"}});
    debug.break_at(program + ".cu", {mark(program + ".cu", "spin")});
    debug.run_to_stop();
    debug.break_at(program + ".cu", {});
    debug.request("next", {{"threadId", Debug::gpu_thread}});
    CHECK(debug.move("pause")["reason"] == "pause");
    CHECK(debug.frame().line == mark(program + ".cu", "spin"));
    debug.evaluate({{"expression", "*stop = 1"}, {"frameId", debug.stack(1).back().id}, {"context", "repl"}});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

}  // namespace gpudap::test
