// Data breakpoints on the GPU's memory.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

/// This is a run of watched.cu that has stopped before its first launch.
class Watched : public GpuRun {
public:
    explicit Watched(const std::string& scenario, const std::string& variant = "")
        : GpuRun("watch-" + scenario + variant, "watched"), program_(folder() + "/watched" + variant) {
        begin("launch", {{"program", program_}});
        break_at({line("first")});
        run_to_stop();
    }

    std::string in_console(const std::string& text) { return frame().evaluate(text, "repl").value; }
    Json watch(const Json& what, const Json& options = Json::object()) {
        Json breakpoint = options;
        breakpoint["dataId"] = request("dataBreakpointInfo", what)["dataId"];
        return request("setDataBreakpoints", {{"breakpoints", {breakpoint}}})["breakpoints"][0];
    }
    Json watch_in_frame(const std::string& name, const Json& options = Json::object()) {
        return watch({{"name", name}, {"frameId", frame().id}}, options);
    }
    std::string next_at(const std::string& name) {
        const Json stop = move("continue");
        CAPTURE(name, program_);
        CHECK(stop["reason"] == "data breakpoint");
        CHECK_THAT(stop.value("text", ""), has("at watched.cu:" + std::to_string(line(name)) + ", in block"));
        return stop.value("text", "");
    }
    void run_to_same_end() {
        CHECK(run_to_exit() == 0);
        finish();
        CHECK_THAT(output(), has("cudaSuccess"));
        if (is_live()) CHECK(output() == run({program_}).output);
    }

private:
    std::string program_;
};

bool watch_needs_restart(Debug& debug, int index) {
    const Json element = {{"expression", "out"}, {"count", 1024}, {"index", index}, {"frameId", debug.frame().id}};
    return debug.request("gpu/watch", element)["needsRestart"];
}

}  // namespace

TEST_CASE("GPU: a watch on an element stops at each thread that writes it, in whatever way") {
    Watched debug("element", GENERATE("", "-optimised"));
    const Json set = debug.watch_in_frame("out[100]");
    CHECK(set["verified"] == true);
    const std::string both = debug.next_at("scatter") + debug.next_at("scatter");
    CHECK_THAT(both, has("to 101, at") && has("block (0,0,0) thread (100,0,0)"));
    CHECK_THAT(both, has("to 901, at") && has("block (7,0,0) thread (4,0,0)"));
    CHECK(debug.frame().line == debug.line("scatter"));
    CHECK_THAT(debug.next_at("vector"), has("out[100] has changed from 0 to 7, at") && has("thread (3,0,0)"));
    CHECK_THAT(debug.next_at("byte"), has("The part of out[100] at bytes 1-1 has changed from bytes 00 to bytes 01"));
    CHECK_THAT(debug.next_at("atomic"), has("out[100] has changed from 263 to 1263, by an atomic at"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: gpu watch takes reads, ranges and conditions") {
    Watched debug("console");
    CHECK_THROWS_WITH(debug.in_console("gpu watch on_host[3]"), has("neither the global nor the shared memory"));
    CHECK_THROWS_WITH(debug.in_console("gpu watch out"), has("give a count"));
    CHECK_THAT(debug.in_console("gpu watch read map[900]"), has("Watching map[900]: 4 bytes. Copies"));
    debug.in_console("gpu watch out 104 if $index > 100 && $new < $old");
    debug.in_console("gpu watch out + 640 2 if i == 641");
    const std::string first = debug.next_at("scatter");
    const std::string both = first + debug.next_at("scatter");
    CHECK_THAT(both, has("map[900] has been read, and holds 100") && has("(out + 640)[1] has changed from 0 to 642"));
    CHECK(debug.in_console("gpu unwatch out + 640") == "1 removed, and 2 left.");
    // With -G, the vector is stored as four numbers.
    const std::string vector = debug.next_at("vector") + debug.next_at("vector") + debug.next_at("vector");
    CHECK_THAT(vector, has("out[101] has changed from 102 to 8") && has("out[102] has changed from 103 to 9") &&
                           has("out[103] has changed from 104 to 10"));
    debug.in_console("gpu unwatch");
    debug.run_to_same_end();
}

TEST_CASE("GPU: a watch on shared memory acts in its own block, at once if the launch has monitors") {
    Watched debug("shared");
    debug.in_console("gpu watch map[0]");
    debug.break_at({debug.when("clear", "blockIdx.x == 2 && threadIdx.x == 0")});
    CHECK(debug.move("continue")["reason"] == "breakpoint");
    const Variable row = debug.frame().variable("tile")["[0]"];
    const Json set = debug.watch({{"variablesReference", row.reference}, {"name", "[5]"}}, {{"condition", "$new > 0"}});
    CHECK_FALSE(set.contains("message"));
    CHECK_THAT(debug.next_at("tile"),
               has("tile[0][5] has changed from 0 to 122.5") && has("block (2,0,0) thread (122,0,0)"));
    CHECK(debug.frame().local("column") == "26");
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().line == debug.line("tile") + 1);
    debug.run_to_same_end();
}

TEST_CASE("GPU: a watch that is set in a launch with no monitors says so, and acts in the next") {
    Watched debug("late");
    debug.break_at({debug.line("scatter")});
    debug.move("continue");
    debug.break_at({});
    CHECK_THAT(debug.watch_in_frame("out[103]").value("message", ""), has("from the next launch") && has("Restart"));
    CHECK_THAT(debug.next_at("vector"), has("out[103] has changed from 104 to 10"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: a watch acts in a graph that was made before it") {
    const std::string variant = GENERATE("", "-optimised");
    GpuRun debug("watch-graph" + variant, "replayed");
    const std::string program = debug.folder() + "/replayed" + variant;
    debug.begin("launch", {{"program", program}});
    debug.break_at({debug.line("ready")});
    debug.run_to_stop();
    debug.frame().evaluate("gpu watch counts[7]", "repl");
    for (const std::string change : {"from 0 to 7", "from 7 to 14"})
        CHECK_THAT(debug.move("continue").value("text", ""),
                   has(change + ", at replayed.cu:") && has("thread (7,0,0)"));
    debug.request("continue", {{"threadId", 1}});
    debug.end_as_with_no_debugger({program});
}

TEST_CASE("GPU: a watch from the heat map asks for a restart only once a kernel may have written its buffer") {
    Watched debug("past");
    CHECK_FALSE(watch_needs_restart(debug, 900));
    debug.in_console("gpu unwatch");
    debug.break_at({debug.line("last")});
    debug.move("continue");
    CHECK(watch_needs_restart(debug, 300));
    debug.run_to_same_end();
}

// A tape holds one run, so it cannot hold a restart.
TEST_CASE("GPU: a watch on a write that is past finds it after a restart", "[.live]") {
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/watched";
    Debug debug;
    debug.launch({{"program", program}});
    debug.break_at(program + ".cu", {mark(program + ".cu", "last")});
    debug.run_to_stop();
    debug.break_at(program + ".cu", {});
    CHECK(watch_needs_restart(debug, 300));
    debug.request("restart");
    CHECK_THAT(debug.wait_for_stop().value("text", ""),
               has("out[300] has changed from 0 to 301") && has("block (2,0,0) thread (44,0,0)"));
    debug.finish();
}

}  // namespace gpudap::test
