#include <chrono>
#include <csignal>
#include <optional>
#include <thread>

#include "on-gpu/gpu_run.hpp"
#include "os/process_signals.hpp"
#include "support/background.hpp"

namespace gpudap::test {
namespace {

void kill_debugger_of(const Background& program) {
    const pid_t debugger = os::signals_of(program.pid()).value_or(os::ProcessSignals()).tracer;
    REQUIRE(debugger > 0);
    ::kill(debugger, SIGKILL);
}

}  // namespace

TEST_CASE("GPU: attach to a kernel that hangs, and let go of it while it is stopped or running") {
    const bool stopped = GENERATE(true, false);
    GpuRun debug(stopped ? "attach" : "attach-running", "faults");
    std::optional<Background> program;
    Json config = {{"stopOnEntry", stopped}};
    if (GpuRun::is_live()) {
        config["pid"] = program.emplace(std::vector<std::string>{debug.folder() + "/faults", "hang"}).pid();
        // Nothing shows from outside when its kernel has started.
        std::this_thread::sleep_for(std::chrono::seconds(2));
    }
    debug.begin("attach", config);
    debug.start();
    if (!stopped) debug.request("pause", {{"threadId", 1}});
    const Json stop = debug.wait_for_stop();
    CHECK(stop["threadId"] == Debug::gpu_thread);
    CHECK_THAT(stopped ? debug.console("gpu why") : stop.value("text", ""),
               has("it lacks thread 33 (at faults.cu:37)"));
    debug.console("gpu focus block 1 thread 33");
    CHECK(debug.frame().line == debug.line("spin"));
    const std::string flag = debug.frame().variable("flag").memory;
    // Once the flag is set, only a program that runs on unharmed can finish.
    if (stopped) debug.write_memory(flag, "01");
    if (!stopped) debug.request("continue", {{"threadId", Debug::gpu_thread}});
    debug.finish();
    CHECK_THAT(debug.output("stderr"), !has("let go"));
    if (program && stopped) CHECK_THAT(program->wait_for("\n"), has("run: cudaSuccess"));
    if (program && !stopped) CHECK_FALSE(program->has_ended());
}

TEST_CASE("GPU: an attached program runs on after its debugger has died with the GPU halted", "[.live]") {
    Background program({environment_variable("GPU_DAP_LIVE_SAMPLES") + "/faults", "hang"});
    std::this_thread::sleep_for(std::chrono::seconds(2));
    Debug debug;
    debug.request("attach", {{"pid", program.pid()}, {"stopOnEntry", true}});
    debug.run_to_stop();
    debug.write_memory(debug.frame().variable("flag").memory, "01");
    kill_debugger_of(program);
    debug.take_event("terminated");
    CHECK_THAT(program.wait_for("\n"), has("run: cudaSuccess"));
}

TEST_CASE("GPU: an attached program passes the kernel's breakpoint of a debugger that has died", "[.live]") {
    const std::string path = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/signalled";
    const Background program({path, "waits"});
    std::this_thread::sleep_for(std::chrono::seconds(2));
    Debug debug;
    debug.request("attach", {{"pid", program.pid()}});
    CHECK(debug.break_at(path + ".cu", {mark(path + ".cu", "freed")})[0]["verified"] == true);
    debug.start();
    kill_debugger_of(program);
    debug.take_event("terminated");
    // The third signal lets the kernel go on.
    for (int tick = 0; tick < 3; ++tick) {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        CHECK_FALSE(program.has_ended());
        ::kill(program.pid(), SIGUSR1);
    }
    std::this_thread::sleep_for(std::chrono::seconds(2));
    CHECK(program.has_ended());
}

TEST_CASE("GPU: cuda-gdbserver's program stops in a kernel") {
    GpuRun debug("remote", "reduce");
    std::optional<Background> server;
    Json config = {{"sysroot", "/"}};
    if (GpuRun::is_live()) {
        server.emplace(std::vector<std::string>{"cuda-gdbserver", "127.0.0.1:0", debug.folder() + "/reduce"});
        config["remote"] = "127.0.0.1:" + server->rest_of_line("Listening on port ");
    }
    debug.begin("launch", config);
    debug.break_at({debug.line("filled")});
    debug.run_to_stop();
    debug.console("gpu focus block 2 thread 37");
    CHECK(debug.frame().local("i") == "293");
    CHECK(debug.read_memory(debug.frame().variable("in").memory, 8) == "00 00 00 00 00 00 00 3f");
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: through a pipe, breakOnLaunch stops at the kernel's first line") {
    GpuRun debug("pipe", "reduce");
    debug.begin("launch", {{"breakOnLaunch", true}, {"pipeTransport", {{"pipeProgram", "sh"}, {"pipeArgs", {"-c"}}}}});
    CHECK(debug.run_to_stop()["threadId"] == Debug::gpu_thread);
    CHECK(debug.frame().name == "reduce");
    CHECK(debug.frame().line == 19);
    CHECK(debug.run_to_exit() == 0);
    debug.wait_for_output("stdout", "block 0 sums to 8128");
    debug.finish();
}

TEST_CASE("GPU: a CuPy kernel stops, and its source is served") {
    GpuRun debug("cupy", "cupy_kernel.py");
    debug.begin("launch", {{"env", {{"CUPY_CACHE_DIR", debug.folder() + "/cupy-cache"}}}});
    debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "twice"}}}}});
    debug.run_to_stop();
    const Json source = debug.frame().source;
    CHECK_THAT(debug.request("source", {{"sourceReference", source["sourceReference"]}}).value("content", ""),
               has("x[i] *= 2;"));
    CHECK(debug.Debug::break_at(source["path"], {4})[0]["verified"] == true);
    debug.move("continue");
    debug.console("gpu focus thread 7");
    CHECK(debug.frame().evaluate("x[i]").value == "7");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output(), has("sum 992"));
    debug.finish();
}

TEST_CASE("GPU: PyTorch stops at an assert on the device") {
    GpuRun debug("torch", "torch_index.py");
    debug.launch();
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("Warp Assert"));
    CHECK_THAT(debug.thread_name(), has("index_elementwise_kernel"));
    CHECK_THAT(debug.output(), has("index out of bounds"));
    debug.finish();
}

TEST_CASE("GPU: terminate ends a program that is stopped in a kernel") {
    GpuRun debug("terminate", "spin");
    debug.launch();
    debug.break_at({debug.line("lap")});
    debug.run_to_stop();
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    debug.request("terminate");
    debug.take_event("terminated");
    debug.finish();
    CHECK(survivors_of(processes) == nobody);
}

// A tape holds one run.
TEST_CASE("GPU: restart runs a kernel again, and leaves nothing behind", "[.live]") {
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/spin";
    Debug debug;
    debug.launch({{"program", program}});
    debug.break_at(program + ".cu", {mark(program + ".cu", "lap")});
    debug.run_to_stop();
    debug.request("restart");
    debug.wait_for_stop();
    CHECK(debug.frame().local("lap") == "1");
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    debug.request("terminate");
    debug.take_event("terminated");
    debug.finish();
    CHECK(survivors_of(processes) == nobody);
}

TEST_CASE("GPU: a kernel runs with no debugger, and under one in the editor's terminal", "[.live]") {
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/reduce";
    Debug plain;
    plain.launch({{"program", program}, {"noDebug", true}});
    plain.start();
    CHECK(plain.wait_for_exit() == 0);
    CHECK_THAT(plain.output(), has("block 0 sums to 8128"));
    plain.finish();

    Debug debug(Json{{"supportsRunInTerminalRequest", true}});
    const int launch = debug.send("launch", {{"program", program}, {"console", "integratedTerminal"}});
    Background terminal(debug.answer_request("runInTerminal", true)["args"].get<std::vector<std::string>>());
    CHECK(debug.response_to(launch)["success"] == true);
    debug.break_at(program + ".cu", {mark(fixture("samples/reduce.cu"), "filled")});
    CHECK(debug.run_to_stop()["threadId"] == Debug::gpu_thread);
    debug.break_at(program + ".cu", {});
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(terminal.wait_for("sums to 8128"), has("first tile value 1"));
    debug.finish();
}

}  // namespace gpudap::test
