// What only rocgdb does. Those tagged [stand-in] need the constructed rocgdb's quirks, and the others run on hardware
// too.
#include "on-gpu/gpu_run.hpp"
#include "support/background.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

std::size_t count_in_recording(const GpuRun& debug, const std::string& part) {
    const std::string text = read_text(debug.recording());
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

void finish_and_replay(GpuRun& debug) {
    debug.finish();
    const Outcome replayed = run({built("gpu-dap"), "replay", "--strict", debug.recording()});
    CHECK(replayed.errors.empty());
    CHECK_THAT(replayed.output, has("Stop 1, ") && !has("not recorded") && !has("still running"));
}

}  // namespace

TEST_CASE("rocm: thousands of waves are no threads, cost a stop nothing, and stop once",
          "[.][rocm][stand-in][many-waves]") {
    GpuRun debug("many-waves", "reduce", Json::object(), {{"STAND_IN_WAVE_SIZE", "64"}});
    debug.launch({"4000"});
    debug.break_at({debug.line("call")});
    debug.run_to_stop();
    CHECK(debug.threads().size() == 3);
    CHECK(debug.frame().local("i") == "0");
    CHECK(debug.frame().scope("GPU")["gridDim"].value == "(4000,1,1)");
    CHECK(count_in_recording(debug, "=thread-created") == 8002);
    CHECK(count_in_recording(debug, "-thread-info\n") == 0);
    CHECK_THAT(debug.console("gpu where"), has("512,000 threads, 4,000 of 4,000 blocks resident"));
    CHECK(debug.run_to_exit() == 0);
    CHECK(count_in_recording(debug, "hit-lanes") == 1);
    CHECK(debug.count_events("thread") < 10);
    debug.finish();
}

TEST_CASE("rocm: a breakpoint in a loop stops once for each pass, and not for each wave", "[.][rocm][stand-in]") {
    GpuRun debug("loop-passes", "search");
    debug.launch({"loop"});
    debug.break_at({debug.line("loop")});
    debug.run_to_stop();
    std::string passes = debug.frame().local("pass");
    for (int pass = 1; pass < 3; ++pass) {
        debug.move("continue");
        passes += debug.frame().local("pass");
    }
    CHECK(passes == "012");
    CHECK(debug.run_to_exit() == 0);
    finish_and_replay(debug);
}

TEST_CASE("rocm: a step stays on its lane, over a barrier and off the end", "[.][rocm][stand-in]") {
    GpuRun debug("wave-steps", "reduce", Json::object(), {{"STAND_IN_QUIRKS", GENERATE("", "runs-on-after-exit")}});
    debug.launch({"2"});
    debug.break_at({debug.line("call"), debug.when("store", "i == 70")});
    debug.run_to_stop();
    debug.console("gpu focus thread 70");
    debug.move("stepIn");
    CHECK(debug.frame().variable("s")["origin"].value == "70");
    debug.move("stepOut");
    for (int step = 0; step < 5; ++step) debug.move("next");
    CHECK(debug.thread_name() == "GPU: reduce block (0,0,0) thread (70,0,0)");
    CHECK(debug.frame().line == debug.line("filled"));
    debug.move("continue");
    debug.move("next");
    CHECK_THAT(debug.move("next").value("text", ""), has("block (0,0,0) thread (70,0,0), has exited"));
    CHECK_THAT(debug.output("console"), has("other warps run during a step"));
    debug.finish();
}

TEST_CASE("rocm: a step that was refused is forgotten when its wave exits", "[.][rocm][stand-in]") {
    GpuRun debug("refused-step", "reduce");
    debug.launch({"1"});
    debug.break_at({debug.line("call")});
    debug.run_to_stop();
    CHECK_THROWS_WITH(debug.request("stepIn", {{"threadId", Debug::gpu_thread}, {"granularity", "instruction"}}),
                      has("Undefined MI command"));
    debug.break_at({});
    debug.request("continue", {{"threadId", Debug::gpu_thread}});
    CHECK(debug.wait_for_exit() == 0);
    CHECK(debug.count_events("stopped") == 1);
    debug.finish();
}

TEST_CASE("rocm: an inactive lane and a shared variable never show a value in silence", "[.][rocm]") {
    GpuRun debug("masked", "reduce");
    debug.launch({"1"});
    debug.break_at({debug.when("even", "i == 4"),
                    {{"line", debug.line("call")}, {"logMessage", "{tile[0]}"}, {"condition", "i == 1"}}});
    debug.run_to_stop();
    const Frame active = debug.frame();
    CHECK(active.local("i") == "4");
    CHECK_THAT(active.local("tile"), has("cannot read a shared variable"));
    CHECK_THROWS_WITH(active.evaluate("tile[1]"), has("0x0@shared"));
    CHECK_THROWS_WITH(debug.console("print tile[1]"), has("0x0@shared"));
    CHECK_THAT(debug.output("console"), has("may be reading the wrong values"));
    CHECK_THROWS_WITH(debug.console("gpu across tile[tid]"), has("0x0@shared"));
    CHECK_THAT(debug.console("gpu across i"), has("inactive: threads 1, 3, ..., "));
    CHECK_THAT(debug.console("gpu lanes"), has("active at reduce.cu:24; lanes 1, 3, ..., ") && has(" divergent\n"));
    CHECK_THROWS_WITH(debug.console("gpu goto thread 9"), has("condition on blockIdx"));

    debug.console("lane 5");
    CHECK(debug.thread_name() == "GPU: reduce block (0,0,0) thread (5,0,0)");
    CHECK_THAT(debug.frame().local("i"), has("this lane is inactive"));
    CHECK_THAT(debug.frame().evaluate("tid").value, has("this lane is inactive"));
    CHECK_THAT(debug.frame().scope("GPU")["state"].value, has("inactive"));
    CHECK_THAT(debug.output("console"), !has("Current lane is inactive"));
    finish_and_replay(debug);
}

TEST_CASE("rocm: coordinates, memory in each space, buffers and registers belong to the lane", "[.][rocm][stand-in]") {
    GpuRun debug("lane-values", "reduce");
    debug.launch();
    debug.break_at({debug.when("filled", "blockIdx.x == 1 && threadIdx.x == 3")});
    debug.run_to_stop();
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("blockIdx.x * blockDim.x + threadIdx.x").value == "131");
    CHECK(frame.evaluate("gridDim").value == "{4, 1, 1}");
    CHECK_THAT(debug.console("print threadIdx.x"), has("= 3"));
    CHECK_THAT(debug.console("gpu across threadIdx.x * 2"), has("2 * threadIdx.x in all"));
    CHECK(debug.read_memory("0x0@shared", 4) == "00 00 01 43");
    debug.write_memory("0x0@shared", "00 00 00 40");
    CHECK(debug.read_memory("0x0@shared", 4) == "00 00 00 40");
    CHECK(debug.read_memory(frame.variable("in").memory, 8) == "00 00 00 00 00 00 00 3f");
    CHECK_THAT(frame.variable("s").memory, has("0x20@local:"));
    CHECK(debug.main_frame().evaluate("in[3]").value == "1.5");
    CHECK_THAT(debug.console("gpu dump in 4 " + debug.folder() + "/in.csv"), has("maximum 1.5"));
    CHECK(frame.scope("Registers")["Vector (this lane)"]["v0"].value == "0x3");
    const Json code = debug.disassemble(frame.address, -4, 6);
    CHECK(code[0]["instruction"] == "s_barrier");
    CHECK(code[4]["line"] == frame.line);
    debug.console("gpu pin block 2 thread 37");
    CHECK(debug.stack(Debug::gpu_thread + 1).at(0).local("i") == "293");
    CHECK_THROWS_WITH(debug.console("gpu focus block 9"), has("is not resident"));
    finish_and_replay(debug);
}

TEST_CASE("rocm: a wave whose dispatch is unknown is shown as such", "[.][rocm][stand-in]") {
    GpuRun debug("unknown", "reduce", Json::object(), {{"STAND_IN_QUIRKS", "unknown-dispatch"}});
    debug.launch({"1"});
    debug.break_at({debug.line("call")});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("HSA_ENABLE_DEBUG=1"));
    CHECK_THAT(debug.console("gpu focus block 2 thread 1"), has("unknown dispatch"));
    CHECK(debug.frame().local("i") == std::to_string(debug.warp_size() + 1));
    CHECK_THROWS_WITH(debug.frame().evaluate("threadIdx.x"), has("No symbol"));
    debug.finish();
}

TEST_CASE("rocm: a failed HIP call stops, is told of, or cannot be caught", "[.][rocm][stand-in]") {
    GpuRun stopping("hip-error", "faults");
    stopping.begin("launch", {{"args", "config"}, {"onApiError", "stop"}});
    CHECK_THAT(stopping.run_to_stop().value("text", ""),
               has("failed with hipErrorInvalidConfiguration (invalid configuration argument), at faults.cu:57"));
    finish_and_replay(stopping);

    for (const std::string quirk : {"", "unread-hiperr", "no-hiperr"}) {
        const bool catches = quirk != "no-hiperr";
        GpuRun passing("hip-warning", "faults", Json::object(), {{"STAND_IN_QUIRKS", quirk}});
        passing.begin("launch", {{"args", "config"}, {"onApiError", catches ? "ignore" : "stop"}});
        passing.start();
        CHECK(passing.wait_for_exit() == 1);
        CHECK_THAT(passing.output("console"), has(catches ? "at faults.cu:57" : "cannot stop at a failed API call"));
        passing.finish();
    }
}

TEST_CASE("rocm: after an attach, host threads are told from waves, and a hang names the wave that is late",
          "[.][rocm][stand-in]") {
    GpuRun debug("attach", "faults", Json::object(), {{"STAND_IN_WAVE_SIZE", "32"}});
    // The stand-in reads only its command line.
    Background program({"bash", "-c", R"(exec -a "$0" yes hang)", debug.folder() + "/faults"});
    program.wait_for("hang");
    debug.begin("attach", {{"pid", program.pid()}, {"stopOnEntry", true}});
    CHECK(debug.run_to_stop()["threadId"] == 1);
    CHECK(debug.threads().size() == 2);
    CHECK_THAT(debug.console("gpu why"), has("Waiting at faults.cu:39: 64 threads") &&
                                             has("Polling at faults.cu:37: 64 threads: blocks 0-1 threads 32-63"));
    CHECK_THAT(debug.console("gpu focus block 1 thread 33"), has("wait_forever"));
    debug.finish();
    CHECK_THAT(debug.output("stderr"), !has("let go"));
}

TEST_CASE("rocm: a pause halts on the host, and moves to the GPU by itself", "[.][rocm][stand-in]") {
    GpuRun debug("pause", "spin");
    debug.launch();
    debug.start();
    debug.wait_for_output("stdout", "spinning");
    debug.request("pause", {{"threadId", 1}});
    CHECK(debug.wait_for_stop()["threadId"] == Debug::gpu_thread);
    debug.finish();
}

TEST_CASE("rocm: triage reads a fault, a hang and a core dump", "[.][rocm][stand-in]") {
    const GpuRun sample("triage", "faults");
    const std::string program = sample.folder() + "/faults";
    const auto triage = [](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {"--debugger-path", fixture("../tests/rocm/stand-in/rocgdb")});
        return triage_report(arguments);
    };
    // Only the header of a dump, which the stand-in does not read.
    std::string core = read_text(program).substr(0, 64);
    core[16] = 4;
    write_text(program + ".core", core);
    for (const Json& report :
         {triage({"--", program, "global"}), triage({"--core", program + ".core", "--", program})}) {
        INFO(report.dump());
        CHECK(report["status"] == 3);
        CHECK(report["findings"][0]["culprits"] == Json{{5, 5}});
        CHECK(report["findings"][0]["name"] == "SIGSEGV");
        CHECK_THAT(report["findings"][0].value("text", ""), has("A write of 4 bytes"));
        CHECK(report["stacks"][0]["frames"][0]["line"] == 9);
        CHECK(report["stacks"].size() == 2);
    }
    const Json hang = triage({"--timeout", "1", "--", program, "hang"});
    CHECK(hang["status"] == 4);
    CHECK_THAT(hang.value("where", ""), has("faults.cu:37"));

    core[18] = static_cast<char>(224);
    write_text(program + ".core", core);
    CHECK_THAT(triage({"--core", program + ".core"})["summary"].get<std::string>(), has("roccoremerge"));
}

}  // namespace gpudap::test
