// Steps end where a user expects: in the kernel that a line launches, and not in the toolkit's headers.
#include <set>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

void run_to(GpuRun& debug, const std::string& mark, bool has_started = false) {
    debug.break_at({debug.line(mark)});
    if (has_started) {
        debug.move("continue");
    } else {
        debug.run_to_stop();
    }
    debug.break_at({});
}

}  // namespace

TEST_CASE("GPU: a step into a launch ends in the first thread of that very launch") {
    const auto [mark, round] =
        GENERATE(table<std::string, std::string>({{"first", "1"}, {"queued", "3"}, {"by-call", "5"}}));
    GpuRun debug("step-into-" + mark, "steps");
    debug.launch();
    run_to(debug, mark);
    CHECK(debug.move("stepIn")["reason"] == "step");
    CHECK(debug.thread_name() == "GPU: mix block (0,0,0) thread (0,0,0)");
    CHECK(debug.frame().line == debug.line("mix"));
    CHECK(debug.frame().local("round") == round);
    debug.move("next");
    CHECK(debug.thread_name() == "GPU: mix block (0,0,0) thread (0,0,0)");
    CHECK(debug.frame().line == debug.line("half"));
    // Nothing of the step is left to halt later launches.
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a step into a launch enters a template, and stays on the host if the launch fails") {
    GpuRun debug("step-into-template", "steps");
    debug.launch();
    run_to(debug, "template");
    debug.move("stepIn");
    CHECK(debug.frame().name == "apply");

    run_to(debug, "refused", true);
    CHECK(debug.move("stepIn")["threadId"] == 1);
    CHECK(debug.frame().line == debug.line("after-refused"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: steps pass over the toolkit's headers, and stay in their thread") {
    GpuRun debug("step-over-toolkit", "steps");
    debug.launch();
    run_to(debug, "mix");
    debug.console("gpu focus block 1 thread 37");
    for (const char* mark : {"half", "shuffle", "both", "twice", "group", "last"}) {
        debug.move("stepIn");
        CHECK(debug.thread_name() == "GPU: mix block (1,0,0) thread (37,0,0)");
        CHECK(debug.frame().line == debug.line(mark));
    }
    CHECK(debug.frame().local("next") == "12");
    debug.finish();
}

TEST_CASE("GPU: steps show the lines that begin with the toolkit's inlined code, and go on after the kernel") {
    GpuRun debug("step-inlined-toolkit", "steps");
    debug.launch();
    run_to(debug, "launch-ranks");
    const std::vector<std::pair<std::string, std::string>> walk{
        {"stepIn", "ranks"}, {"next", "call-rank"}, {"stepIn", "rank"}, {"next", "ranked"}};
    for (const auto& [step, mark] : walk) {
        debug.move(step);
        CAPTURE(mark);
        CHECK(debug.frame().source["name"] == "steps.cu");
        CHECK(debug.frame().line == debug.line(mark));
    }
    debug.move("stepOut");
    CHECK(debug.frame().name == "ranks");
    Json stop;
    for (int step = 0; step < 6 && stop["threadId"] != 1; ++step) stop = debug.move("next");
    CHECK_THAT(stop.value("text", ""), has("The kernel has ended"));
    CHECK(debug.frame().name == "main");
    debug.finish();
}

TEST_CASE("GPU: breakOnLaunch shows the user's first line of a kernel that begins with the toolkit's code") {
    GpuRun debug("break-on-launch-toolkit", "steps");
    debug.begin("launch", {{"breakOnLaunch", true}});
    Json stop = debug.run_to_stop();
    std::set<std::string> files;
    for (; debug.stack().back().name != "ranks"; stop = debug.move("continue")) {
        if (debug.stack().back().name == "largest") files.insert(debug.frame().source["name"]);
    }
    CHECK(stop["reason"] == "breakpoint");
    CHECK(files == std::set<std::string>{"steps.cu"});
    CHECK(debug.frame().line == debug.line("ranks"));
    debug.move("next");
    CHECK(debug.frame().line == debug.line("call-rank"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a step out of the toolkit's inlined function stays in its thread") {
    GpuRun debug("step-out-of-inlined-toolkit", "steps");
    debug.begin("launch", {{"stepIntoToolkit", true}});
    run_to(debug, "call-rank");
    debug.console("gpu focus thread 5");
    debug.move("stepIn");
    debug.move("stepIn");
    const std::vector<Frame> inside = debug.stack();
    REQUIRE(inside.size() > 2);
    REQUIRE(inside[0].address == inside[1].address);
    debug.move("stepOut");
    CHECK(debug.thread_name() == "GPU: ranks block (0,0,0) thread (5,0,0)");
    CHECK(debug.stack().size() < inside.size());
    CHECK_THAT(debug.stack().at(debug.stack().size() - 2).name, has("rank"));
    debug.finish();
}

TEST_CASE("GPU: a step out of a functor that the toolkit calls ends in the user's kernel") {
    GpuRun debug("step-out-of-functor", "steps");
    debug.launch();
    run_to(debug, "functor");
    debug.move("stepOut");
    CHECK(debug.frame().name == "largest");
    CHECK(debug.frame().source["name"] == "steps.cu");
    debug.finish();
}

// Another warp's arrival often halts the GPU while the stepped thread is inside the atomic's own code.
TEST_CASE("GPU: steps on a busy GPU pass over the toolkit's functions that have no lines") {
    GpuRun debug("step-over-lineless", "lineless");
    debug.launch();
    run_to(debug, "first");
    const std::string thread = debug.thread_name();
    for (int line = debug.line("first") + 1; line <= debug.line("last"); ++line) {
        debug.move("stepIn");
        CHECK(debug.thread_name() == thread);
        REQUIRE(debug.frame().line == line);
    }
    debug.finish();
}

// With breakOnLaunch, the debugger's own step ends inside the device runtime.
TEST_CASE("GPU: a step over a launch from the GPU ends at the parent's next line") {
    GpuRun debug("step-over-device-launch", "lineless");
    debug.begin("launch", {{"program", debug.folder() + "/lineless-rdc"}, {"breakOnLaunch", true}});
    debug.break_at({debug.line("launch")});
    debug.run_to_stop();
    while (debug.frame().line != debug.line("launch")) debug.move("continue");
    debug.break_at({});
    debug.move("next");
    CHECK(debug.frame().name == "parent");
    CHECK(debug.frame().line == debug.line("launched"));
    debug.finish();
}

TEST_CASE("GPU: with stepIntoToolkit, a step stops in a header") {
    GpuRun debug("step-into-toolkit", "steps");
    debug.begin("launch", {{"stepIntoToolkit", true}});
    run_to(debug, "half");
    debug.move("stepIn");
    CHECK(debug.frame().source["name"] == "cuda_fp16.hpp");
    debug.finish();
}

TEST_CASE("GPU: a step out of an inlined function stays in its thread") {
    GpuRun debug("step-out-of-inlined", "steps");
    debug.launch();
    debug.break_at({debug.line("inlined")});
    debug.run_to_stop();
    debug.move("continue");
    debug.console("gpu focus block 2 thread 37");
    CHECK(debug.move("stepOut")["reason"] == "step");
    CHECK(debug.thread_name() == "GPU: apply block (2,0,0) thread (37,0,0)");
    CHECK(debug.frame().name == "apply");
    debug.finish();
}

TEST_CASE("GPU: a step that never ends says so, and a pause ends it", "[.live]") {
    Debug debug;
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/steps";
    debug.launch({{"program", program}, {"args", {"0"}}});
    debug.break_at(program + ".cu", {mark(program + ".cu", "loop")});
    debug.run_to_stop();
    debug.break_at(program + ".cu", {});
    debug.request("next", {{"threadId", Debug::gpu_thread}});
    debug.wait_for_output("console", "The step has taken 2 seconds");
    CHECK(debug.move("pause")["reason"] == "pause");
    CHECK(debug.frame().line == mark(program + ".cu", "loop"));
    debug.finish();
}

}  // namespace gpudap::test
