// Logpoints and hit counts in kernels.
#include <set>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

std::string log_line(int block, int thread, const std::string& text) {
    return "[block (" + std::to_string(block) + ",0,0) thread (" + std::to_string(thread) + ",0,0)] " + text;
}

void run_through(Debug& debug) {
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK(debug.count_events("stopped") == 0);
    debug.finish();
}

}  // namespace

TEST_CASE("GPU: a logpoint prints one line for each thread and pass", "[rocm]") {
    GpuRun debug("log-loop", "search");
    debug.launch({"loop"});
    debug.break_at({{{"line", debug.line("loop")}, {"logMessage", "pass {pass}: {sum}"}}});
    run_through(debug);
    std::multiset<std::string> expected;
    for (int i = 0; i < 80; ++i) {
        for (int pass = 0; pass < 3; ++pass) {
            const int sum = (pass * i) + (pass * (pass - 1) / 2);
            expected.insert(log_line(i / 40, i % 40, "pass " + std::to_string(pass) + ": " + std::to_string(sum)));
        }
    }
    CHECK(log_lines(debug.notices()) == expected);
}

TEST_CASE("GPU: a logpoint waits for the barrier, shows structs and errors, and has a limit") {
    GpuRun barrier("log-barrier", "search");
    barrier.launch({"barrier"});
    barrier.break_at({{{"line", barrier.line("met")}, {"logMessage", "{late}"}, {"condition", "threadIdx.x == 0"}}});
    run_through(barrier);
    CHECK(log_lines(barrier.notices()) ==
          std::multiset{log_line(0, 0, "1"), log_line(1, 0, "1"), log_line(2, 0, "1"), log_line(3, 0, "1")});

    const bool uses_probes = GENERATE(true, false);
    GpuRun many(uses_probes ? "log-limit-probes" : "log-limit", "reduce");
    many.begin("launch", {{"args", "16"}, {"gpuProbes", uses_probes}});
    many.break_at({{{"line", many.line("filled")}, {"logMessage", "here"}},
                   {{"line", many.line("call")}, {"logMessage", "{s} {nosuch}"}, {"condition", "i == 293"}}});
    run_through(many);
    const std::string messages = many.notices();
    CHECK(log_lines(messages).size() == 1001);
    CHECK_THAT(messages, has("The logpoint at reduce.cu:30 left out 1,048 lines, "));
    CHECK_THAT(messages, has(log_line(2, 37, "{value = 146.5, origin = 293} <")));
}

TEST_CASE("GPU: a logpoint with a format or a struct is counted on the GPU once the host has printed its lines") {
    GpuRun debug("log-for-host", "reduce");
    debug.launch({"8192"});
    debug.break_at({{{"line", debug.line("call")}, {"logMessage", "{i,x} {s}"}, {"condition", "i % 32 < 10"}}});
    run_through(debug);
    const std::multiset<std::string> lines = log_lines(debug.notices());
    // The warps that share the last lines between them get none.
    const std::size_t printed = std::set(lines.begin(), lines.end()).size();
    REQUIRE((printed > 680 && printed <= 1000));
    CHECK_THAT(*lines.begin(), has("] 0x") && has(" {value = "));
    CHECK_THAT(debug.notices(), has("left out 326," + std::to_string(1680 - printed) + " lines") && !has("about"));
}

TEST_CASE("GPU: a hit count counts each thread's each arrival", "[rocm]") {
    GpuRun debug("hit-counts", "search");
    debug.launch({"loop"});
    debug.break_at(
        {{{"line", debug.line("loop")}, {"condition", "blockIdx.x == 1 && threadIdx.x == 2"}, {"hitCondition", "2"}},
         {{"line", debug.line("summed")}, {"hitCondition", "% 40"}}});
    std::multiset<int> hit;
    while (hit.size() < 3) {
        const int id = (hit.empty() ? debug.run_to_stop() : debug.move("continue"))["hitBreakpointIds"].at(0);
        hit.insert(id);
        if (id != 1) continue;
        CHECK(debug.thread_name() == "GPU: looping block (1,0,0) thread (2,0,0)");
        CHECK(debug.frame().local("pass") == "1");
    }
    CHECK(hit == std::multiset{1, 2, 2});
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 3);
    debug.finish();
}

// On a busy GPU, some warps show at the breakpoint in two halts running. The tapes would be tens of megabytes.
TEST_CASE("GPU: on a full GPU, no arrival is logged twice or lost", "[.live]") {
    const std::string folder = environment_variable("GPU_DAP_LIVE_SAMPLES");
    const int call = mark(fixture("samples/reduce.cu"), "call");
    Debug straight;
    straight.launch({{"program", folder + "/reduce"}, {"args", "8192"}});
    straight.break_at(folder + "/reduce.cu", {{{"line", call}, {"logMessage", "{i}"}}});
    run_through(straight);
    CHECK_THAT(straight.output("console"), has("left out 1,047,576 lines"));

    Debug looping;
    looping.launch({{"program", folder + "/reduce"}, {"args", "2048"}});
    const int in_loop = mark(fixture("samples/reduce.cu"), "filled") + 2;
    looping.break_at(folder + "/reduce.cu", {{{"line", in_loop},
                                              {"logMessage", "{stride}"},
                                              {"condition", "blockIdx.x % 64 == 0 && threadIdx.x % 32 == 0"}}});
    run_through(looping);
    std::multiset<std::string> expected;
    for (int warp = 0; warp < 32 * 4; ++warp) {
        for (int stride = 64; stride > 0; stride /= 2)
            expected.insert(log_line(warp / 4 * 64, warp % 4 * 32, std::to_string(stride)));
    }
    CHECK(log_lines(looping.output("console")) == expected);
}

}  // namespace gpudap::test
