#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: goto runs on to a later block, past the breakpoint on its line") {
    GpuRun debug("goto", "search");
    debug.launch({"flat"});
    debug.break_at({debug.line("flat")});
    debug.run_to_stop();
    const std::string start_of_line = debug.frame().address;
    CHECK(debug.console("gpu goto block 0 thread 1") == "flat block (0,0,0) thread (1,0,0)");
    CHECK_THROWS_WITH(debug.console("gpu goto block 300"), has("the grid measures (300,1,1)"));

    CHECK(debug.console("gpu goto block 280 thread 1") ==
          "Running on until block (280,0,0) thread (1,0,0) is at search.cu:11.");
    debug.take_event("continued");
    CHECK(debug.wait_for_stop()["reason"] == "goto");
    CHECK(debug.thread_name() == "GPU: flat block (280,0,0) thread (1,0,0)");
    CHECK(debug.frame().address == start_of_line);
    CHECK(debug.frame().local("i") == "561");
    CHECK_THROWS_WITH(debug.console("gpu goto block 3"), has("has passed search.cu:11") && has("it has exited"));

    debug.move("next");
    debug.console("gpu focus block 281");
    CHECK_THROWS_WITH(debug.console("gpu goto block 280"),
                      has("has passed search.cu:11") && has("it is at search.cu:12"));
    CHECK_THAT(debug.console("info breakpoints"), has("keep y") && !has("keep n") && !has("search.cu:6"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: goto says so when the thread returns early, or another stop comes first") {
    GpuRun debug("goto-missed", "search");
    debug.launch({"flat"});
    debug.break_at({debug.line("flat")});
    debug.run_to_stop();
    debug.break_at({debug.when("guard", "blockIdx.x == 140 && threadIdx.x == 0")});
    const Json target = {{"block", {297}}, {"thread", {0}}};
    CHECK(debug.request("gpu/goto", target)["running"] == true);
    CHECK_THAT(debug.wait_for_stop().value("text", ""),
               has("This stop came first, and ends the run until block (297,0,0)"));

    debug.break_at({debug.line("flat")});
    debug.move("continue");
    debug.request("gpu/goto", target);
    CHECK_THAT(debug.wait_for_stop().value("text", ""), has("went another way: it is about to exit"));
    CHECK(debug.thread_name() == "GPU: flat block (297,0,0) thread (0,0,0)");
    debug.finish();
}

TEST_CASE("GPU: goto waits for a barrier, and acts once in a watch") {
    GpuRun debug("goto-barrier", "search");
    debug.launch({"barrier"});
    debug.break_at({debug.when("met", "blockIdx.x == 0 && threadIdx.x == 0")});
    debug.run_to_stop();
    const Json watch = {{"expression", "gpu goto block 1 thread 0"}, {"context", "watch"}};
    CHECK_THAT(debug.evaluate(watch).value, has("Running on"));
    CHECK(debug.wait_for_stop()["reason"] == "goto");
    CHECK(debug.thread_name() == "GPU: meeting block (1,0,0) thread (0,0,0)");
    CHECK(debug.frame().evaluate("late").value == "1");
    CHECK_THAT(debug.evaluate(watch).value, has("Done once"));
    debug.finish();
}

}  // namespace gpudap::test
