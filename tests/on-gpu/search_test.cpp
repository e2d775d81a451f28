// Conditional breakpoints in kernels. Each case runs with probes and on the host. On the GPU, an exhaustive search must
// agree.
#include <algorithm>
#include <set>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

struct SearchCase {
    std::string scenario;
    std::string mode;
    std::vector<std::string> marks;
    std::string condition;
    /// Each stop as "KERNEL BLOCK THREAD MARK", in any order.
    std::multiset<std::string> stops;
    /// These two hold for the search on the host. With a proved index, it tests hardly any thread.
    std::optional<int> most_tests;
    int most_halts = 100;
};

struct StopsSeen {
    std::multiset<std::string> stops;
    std::set<std::string> offsets;
};

/// Continues to the end, and checks the condition at each stop.
StopsSeen collect_stops(Debug& debug, const GpuRun& sample, const SearchCase& search) {
    std::vector<Json> breakpoints;
    breakpoints.reserve(search.marks.size());
    for (const std::string& name : search.marks) breakpoints.push_back(sample.when(name, search.condition));
    debug.break_at(sample.folder() + "/search.cu", breakpoints);
    debug.start();
    StopsSeen seen;
    while (debug.await_either("stopped", "exited") == "stopped") {
        CHECK(debug.wait_for_stop()["reason"] == "breakpoint");
        const Frame frame = debug.frame();
        CHECK(frame.evaluate(search.condition).value == "true");
        const auto name =
            std::ranges::find(search.marks, frame.line, [&](const std::string& each) { return sample.line(each); });
        REQUIRE(name != search.marks.end());
        std::string thread = debug.thread_name();
        for (const std::string word : {"GPU: ", "block ", "thread "}) thread.erase(thread.find(word), word.size());
        seen.stops.insert(thread + " " + *name);
        seen.offsets.insert(frame.address.substr(frame.address.size() - 3));
        debug.request("continue", {{"threadId", Debug::gpu_thread}});
    }
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();
    CHECK(seen.offsets.size() <= search.marks.size());
    return seen;
}

/// Counts how often the debugger was asked to test a condition in a thread.
int count_tests(const GpuRun& run) {
    const std::string tape = read_text(run.recording());
    int count = 0;
    for (std::size_t at = 0; (at = tape.find("-data-evaluate-expression \"!!(", at + 1)) != std::string::npos;) ++count;
    return count;
}

void check_search(const SearchCase& search) {
    INFO(search.scenario);
    GpuRun on_host("search-" + search.scenario, "search");
    on_host.begin("launch", {{"args", {search.mode}}, {"gpuProbes", false}});
    const StopsSeen seen = collect_stops(on_host, on_host, search);
    CHECK(seen.stops == search.stops);
    CHECK(on_host.halts() <= search.most_halts);
    if (is_rocm()) return;
    if (search.most_tests) CHECK(count_tests(on_host) <= search.most_tests);

    GpuRun probed("search-" + search.scenario + "-probes", "search");
    probed.launch({search.mode});
    CHECK(collect_stops(probed, probed, search).stops == search.stops);
    // A warp that was about to reach the gate halts there a second time.
    CHECK(probed.halts() <= 2 * std::ssize(search.stops));
    CHECK_THAT(probed.notices(), !has("ran on with no stop"));
    if (!is_on_gpu()) return;

    Debug exhaustive;
    exhaustive.launch({{"program", on_host.folder() + "/search"},
                       {"args", search.mode},
                       {"gpuSearch", "exhaustive"},
                       {"gpuProbes", false}});
    const StopsSeen by_every_thread = collect_stops(exhaustive, on_host, search);
    CHECK(by_every_thread.stops == seen.stops);
    CHECK(by_every_thread.offsets == seen.offsets);
}

}  // namespace

TEST_CASE("GPU: conditions on coordinates are solved", "[rocm]") {
    check_search({"coordinates",
                  "flat",
                  {"flat"},
                  "blockIdx.x * blockDim.x + threadIdx.x >= 588",
                  {"flat (294,0,0) (0,0,0) flat", "flat (294,0,0) (1,0,0) flat"},
                  std::nullopt,
                  4});
    check_search({"narrowed",
                  "flat",
                  {"flat"},
                  "blockIdx.x == 250 && scrambled == 777",
                  {"flat (250,0,0) (0,0,0) flat"},
                  std::nullopt,
                  4});
    check_search({"never", "flat", {"flat"}, "blockIdx.x >= gridDim.x", {}, std::nullopt, 4});
    if (is_rocm()) return;
    check_search({"eighth",
                  "eighth",
                  {"flat"},
                  "blockIdx.x == 280 && threadIdx.x == 1",
                  {"flat (280,0,0) (1,0,0) flat"},
                  std::nullopt,
                  4});
}

TEST_CASE("GPU: index conditions are proved") {
    check_search({"two-matches",
                  "flat",
                  {"flat"},
                  "i == 10 || i == 200",
                  {"flat (5,0,0) (0,0,0) flat", "flat (100,0,0) (0,0,0) flat"},
                  10});
    check_search({"guard",
                  "flat",
                  {"guard"},
                  "i >= n + 8",
                  {"flat (299,0,0) (0,0,0) guard", "flat (299,0,0) (1,0,0) guard"},
                  40});
    check_search({"2d", "2d", {"volume"}, "row == 19 && col == 30", {"volume (15,9,0) (0,1,0) volume"}, 10});
    check_search({"3d", "3d", {"volume"}, "layer == 4 && row == 5 && col == 9", {"volume (2,1,1) (1,2,1) volume"}, 10});
    check_search({"launches",
                  "repeated",
                  {"repeated"},
                  "i == 9 && launch % 4 == 1",
                  {"repeated (1,0,0) (0,0,0) repeated", "repeated (0,0,0) (4,0,0) repeated",
                   "repeated (0,0,0) (0,0,0) repeated"},
                  40});
    check_search({"early-return", "flat", {"flat"}, "i == 595", {}, 10});
}

TEST_CASE("GPU: an index that is not linear, or changes in a loop, misses no thread") {
    check_search({"not-linear",
                  "flat",
                  {"flat"},
                  "scrambled == 777",
                  {"flat (250,0,0) (0,0,0) flat", "flat (254,0,0) (1,0,0) flat"}});
    check_search(
        {"refuted", "flat", {"flat"}, "folded == 250", {"flat (125,0,0) (0,0,0) flat", "flat (225,0,0) (0,0,0) flat"}});
    check_search({"outside", "branch", {"joined"}, "i == 9999", {}, 10});
    check_search({"stride", "stride", {"stride"}, "i == 150", {"striding (1,0,0) (30,0,0) stride"}});
    check_search({"stride-twice",
                  "stride",
                  {"stride"},
                  "i == 5 || i == 85",
                  {"striding (0,0,0) (5,0,0) stride", "striding (0,0,0) (5,0,0) stride"}});
}

TEST_CASE("GPU: a search knows loops, barriers and branches") {
    check_search({"loop",
                  "loop",
                  {"loop"},
                  "i == 45 && pass >= 1",
                  {"looping (1,0,0) (5,0,0) loop", "looping (1,0,0) (5,0,0) loop"},
                  40});
    // A halt at each of the 12 passes of each of 3 rounds of blocks would make 36.
    check_search({"long-loop",
                  "long-loop",
                  {"loop"},
                  "blockIdx.x == 299 && threadIdx.x == 1 && pass == 2",
                  {"looping (299,0,0) (1,0,0) loop"},
                  std::nullopt,
                  20});
    check_search({"barrier",
                  "barrier",
                  {"met"},
                  "blockIdx.x == 1 && threadIdx.x == 0 && late == 1",
                  {"meeting (1,0,0) (0,0,0) met"}});
    check_search({"barrier-early", "barrier", {"met"}, "blockIdx.x == 1 && late == 0", {}});
    check_search({"branches",
                  "branch",
                  {"taken", "other"},
                  "i == 33 || i == 34",
                  {"branching (0,0,0) (33,0,0) taken", "branching (0,0,0) (34,0,0) other"},
                  40});
}

TEST_CASE("GPU: a search knows the callers of a device function") {
    check_search({"callers",
                  "callers",
                  {"callee"},
                  "argument == 5 || argument == 1005",
                  {"first_caller (0,0,0) (5,0,0) callee", "first_caller (0,0,0) (5,0,0) callee",
                   "second_caller (1,0,0) (26,0,0) callee"}});
}

TEST_CASE("GPU: one thread of a million is reached, at the start of its line") {
    const bool through_pipe = GENERATE(false, true);
    GpuRun debug(through_pipe ? "search-million-pipe" : "search-million", "reduce");
    Json config = {{"args", "8192"}, {"gpuProbes", false}};
    if (through_pipe) config["pipeTransport"] = {{"pipeProgram", "sh"}, {"pipeArgs", {"-c"}}};
    debug.begin("launch", config);
    debug.break_at({debug.when("call", "i == n - 48576")});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK(debug.thread_name() == "GPU: reduce block (7812,0,0) thread (64,0,0)");
    CHECK(debug.frame().local("i") == "1000000");
    CHECK_THAT(debug.console("info line *$pc"), has("Line 22 of") && has("starts at address " + debug.frame().address));
    debug.finish();
    CHECK(debug.halts() <= 7);
    CHECK(count_tests(debug) <= 10);
}

TEST_CASE("GPU: a crowd stops once, and an assignment is refused") {
    GpuRun debug("search-crowd", "reduce");
    debug.launch();
    const Json set = debug.break_at(
        {debug.when("weigh", "i = 32"), debug.when("filled", "threadIdx.x >= 64"), debug.when("store", "w > 10")});
    CHECK_THAT(set[0].value("message", ""), has("assigns") && has("Did you mean 'i == 32'?"));
    CHECK_THAT(debug.run_to_stop().value("text", ""),
               has("256 waiting threads match this breakpoint, so only the first stops"));
    CHECK(debug.thread_name() == "GPU: reduce block (0,0,0) thread (64,0,0)");
    debug.break_at({debug.when("store", "w > 10")});
    CHECK_THAT(debug.move("continue").value("text", ""), has("More than 32 waiting threads"));
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a condition that is set in a running launch loses no stop, with steps in between") {
    GpuRun debug("search-in-running-launch", "reduce");
    debug.launch({"8192"});
    debug.break_at({debug.line("call")});
    debug.run_to_stop();
    debug.break_at({debug.when("call", "i % 250000 == 40000 && i > 250000")});
    std::multiset<std::string> stops;
    debug.request("continue", {{"threadId", Debug::gpu_thread}});
    while (debug.await_either("stopped", "exited") == "stopped") {
        debug.wait_for_stop();
        stops.insert(debug.frame().local("i"));
        debug.move("next");
        debug.request("continue", {{"threadId", Debug::gpu_thread}});
    }
    debug.finish();
    CHECK(stops == std::multiset<std::string>{"290000", "540000", "790000", "1040000"});
}

TEST_CASE("GPU: other breakpoints and a fault are reported during a search") {
    GpuRun others("search-others", "search");
    others.launch({"branch"});
    others.break_at({others.when("taken", "i == 9999"), others.line("other"), others.line("done")});
    CHECK(others.run_to_stop()["hitBreakpointIds"] == Json{2});
    CHECK(others.frame().line == others.line("other"));
    others.break_at({others.when("taken", "i == 9999"), others.line("done")});
    CHECK(others.move("continue")["threadId"] == 1);
    CHECK(others.frame().line == others.line("done"));
    others.finish();

    GpuRun fault("search-fault", "search");
    fault.launch({"fault"});
    fault.break_at({fault.when("failing", "blockIdx.x == 399 && i < 0")});
    CHECK(fault.run_to_stop()["description"] == "Warp Illegal Address");
    CHECK(fault.run_to_exit() != 0);
    fault.finish();

    GpuRun missed("search-missed-fault", "search");
    missed.begin("launch", {{"args", "early-fault"}, {"gpuProbes", false}});
    missed.break_at({missed.when("failing", "blockIdx.x == 399 && i < 0")});
    missed.start();
    // The fault races with the next round of blocks reaching the breakpoint, and nearly always loses.
    if (missed.await_either("stopped", "exited") == "stopped") {
        CHECK(missed.wait_for_stop()["description"] == "Warp Illegal Address");
    } else {
        CHECK_THAT(missed.output("console"),
                   has("cuda-gdb missed it") && has("run again with no breakpoint in a kernel"));
    }
    missed.finish();
}

TEST_CASE("GPU: steps leave the other matches waiting, and tell of those that they move") {
    GpuRun debug("search-steps", "reduce");
    debug.launch();
    debug.break_at({debug.when("call", "i == 10 || i == 11 || i == 300"), debug.when("even", "i == 400")});
    debug.run_to_stop();
    CHECK(debug.frame().local("i") == "10");
    CHECK_THAT(debug.move("next").value("text", ""), has("block (0,0,0) thread (11,0,0) met the breakpoint condition"));
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().line == debug.line("even"));
    CHECK(debug.frame().local("i") == "10");
    debug.move("continue");
    CHECK(debug.frame().local("i") == "300");
    debug.move("continue");
    CHECK(debug.frame().local("i") == "400");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a long search shows progress, takes requests, and can be paused") {
    GpuRun debug("search-pause", "reduce", {{"supportsProgressReporting", true}});
    debug.begin("launch", {{"args", "64"}, {"gpuProbes", false}});
    debug.break_at({debug.when("call", "in[i] < 0")});
    debug.start();
    CHECK_THAT(debug.take_event("progressUpdate").value("message", ""),
               has("'in[i] < 0': ") && has(" threads tested, ") && has(" s left"));
    CHECK_THAT(debug.notices(), has("The host is testing 'in[i] < 0'") && has("because 'gpuProbes' is false"));
    CHECK_FALSE(debug.threads().empty());
    debug.request("pause", {{"threadId", 1}});
    const Json stop = debug.wait_for_stop();
    CHECK(stop["reason"] == "pause");
    CHECK_THAT(stop.value("text", ""), has("Continue goes on with the rest"));
    CHECK(debug.count_events("progressEnd") == debug.count_events("progressStart"));
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: cancelling a search's progress pauses it") {
    GpuRun debug("search-cancel", "reduce", {{"supportsProgressReporting", true}});
    debug.begin("launch", {{"args", "64"}, {"gpuProbes", false}});
    debug.break_at({debug.when("call", "in[i] < 0")});
    debug.start();
    debug.request("cancel", {{"progressId", debug.take_event("progressStart")["progressId"]}});
    CHECK(debug.wait_for_stop()["reason"] == "pause");
    debug.finish();
}

TEST_CASE("GPU: with no progress bar a search tells the console, and a disconnect ends it", "[.live]") {
    const std::string folder = environment_variable("GPU_DAP_LIVE_SAMPLES");
    Debug debug;
    debug.launch({{"program", folder + "/reduce"}, {"args", "512"}, {"gpuProbes", false}});
    debug.break_at(folder + "/reduce.cu",
                   {{{"line", mark(folder + "/reduce.cu", "call")}, {"condition", "in[i] < 0"}}});
    debug.start();
    debug.wait_for_output("console", " threads tested");
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    debug.finish();
    CHECK(survivors_of(processes) == nobody);
}

TEST_CASE("GPU: the exact and the exhaustive mode find the same thread", "[rocm]") {
    const std::string mode = GENERATE("exact", "exhaustive");
    GpuRun debug("search-" + mode, "reduce");
    debug.begin("launch", {{"gpuSearch", mode}});
    debug.break_at({debug.when("call", "i == 300")});
    debug.run_to_stop();
    CHECK(debug.frame().local("i") == "300");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: the debugger's own conditions can be had, and a host condition goes back to it") {
    GpuRun own("search-debugger", "reduce");
    own.begin("launch", {{"gpuSearch", "debugger"}});
    own.break_at({own.when("call", "i == 300")});
    CHECK_FALSE(own.run_to_stop().contains("text"));
    CHECK(own.frame().local("i") == "300");
    own.finish();

    GpuRun host("search-host", "reduce");
    host.launch();
    host.break_at({{{"line", host.line("launch") - 5}, {"condition", "n != 512"}}, host.when("launch", "n == 512")});
    CHECK(host.run_to_stop()["hitBreakpointIds"] == Json{2});
    CHECK_THAT(host.console("info breakpoints"), has("stop only if n != 512"));
    host.finish();
}

}  // namespace gpudap::test
