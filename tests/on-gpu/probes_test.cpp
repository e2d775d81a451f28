// Conditions that are compiled into kernels. search_test.cpp compares them with the search on the host.
#include <algorithm>
#include <set>

#include "on-gpu/gpu_run.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

/// This is a run of probed.cu, which on a GPU must print what it prints with no debugger.
class Probed : public GpuRun {
public:
    Probed(const std::string& scenario, const std::string& mode, const std::string& variant = "")
        : GpuRun("probes-" + scenario, "probed"), command_{folder() + "/probed" + variant, mode} {
        begin("launch", {{"program", command_[0]}, {"args", {mode}}});
    }

    std::string values(const std::vector<std::string>& expressions) {
        std::string text;
        for (const std::string& each : expressions) text += (text.empty() ? "" : " ") + frame().evaluate(each).value;
        return text;
    }
    std::string next_values(const std::vector<std::string>& expressions) {
        const Json stop = move("continue");
        CHECK(stop["reason"] == "breakpoint");
        CHECK(stop.value("text", "").empty());
        return values(expressions);
    }
    void run_to_same_end(int most_halts) {
        CHECK(run_to_exit() == 0);
        finish();
        CHECK_THAT(output(), has("cudaSuccess"));
        if (is_live()) CHECK(output() == run(command_).output);
        CHECK(halts() <= most_halts);
        CHECK_THAT(notices(), !has("ran on with no stop") && !has("rror"));
    }

private:
    std::vector<std::string> command_;
};

std::uint64_t as_number(const std::string& address) {
    return std::stoull(address, nullptr, 16);
}

std::string random_integer(Random& random, int depth) {
    static const std::vector<std::string> leaves{"i",          "scrambled", "folded", "n",   "threadIdx.x",
                                                 "blockIdx.x", "7",         "-3",     "100u"};
    static const std::vector<std::string> operators{"+", "-", "*", "&", "|", "^", "<", "==", "%", "/"};
    if (depth == 0) return random.one_of(leaves);
    const std::string& operation = random.one_of(operators);
    const std::string left = random_integer(random, depth - 1);
    const std::string right =
        operation == "%" || operation == "/" ? std::to_string(2 + random.below(9)) : random_integer(random, depth - 1);
    return "(" + left + " " + operation + " " + right + ")";
}

}  // namespace

TEST_CASE("GPU: probes find the one NaN among a million threads and 128 passes, with one halt") {
    GpuRun debug("probes-nan", "nan");
    debug.launch({"product", "1024"});
    debug.break_at({debug.when("add", "isnan(term)")});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK(debug.thread_name() == "GPU: product block (43,63,0) thread (12,13,0)");
    CHECK(debug.frame().local("k") == "77");
    CHECK_THAT(debug.console("gpu across k"), has("77"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
    CHECK_THAT(debug.output(), has("1 NaN, finite total 268171266"));
    CHECK(debug.halts() <= 2);
}

TEST_CASE("GPU: probes find a thread whose index is corrupt, beside the innocent one") {
    GpuRun debug("probes-lookup", "nan");
    debug.launch({"lookup"});
    debug.break_at({debug.when("slot", "slot == 65000 && table[i] == slot")});
    debug.run_to_stop();
    std::set<std::string> indices{debug.frame().local("i")};
    debug.move("continue");
    indices.insert(debug.frame().local("i"));
    CHECK(indices == std::set<std::string>{"40000", "65000"});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: probes read 16-bit floats, and a log line of theirs is the host's") {
    const bool uses_probes = GENERATE(true, false);
    GpuRun debug(uses_probes ? "probes-halves" : "probes-halves-host", "gelu");
    debug.begin("launch", {{"args", "48"}, {"gpuProbes", uses_probes}});
    Json logpoint = debug.when("store", "x != x && __half2float(h) > 10");
    logpoint["logMessage"] = "{i} {v} {e} {x != x} {(unsigned char)i} {v / 3.0} {__half2float(in[i])} {x}";
    debug.break_at({logpoint});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();
    CHECK_THAT(debug.notices(), has("] 2189 16.96875 inf true 141 '\\215' 5.65625 16.96875 nan(0x7fffff)\n"));
    CHECK((debug.halts() == 0) == uses_probes);
}

TEST_CASE("GPU: probes show in no step and no disassembly") {
    for (const bool uses_probes : {true, false}) {
        GpuRun debug(uses_probes ? "probes-steps" : "probes-steps-host", "search");
        debug.begin("launch", {{"args", "loop"}, {"gpuProbes", uses_probes}});
        debug.break_at({debug.when("loop", "i == 45 && pass != 1")});
        debug.run_to_stop();
        const std::string address = debug.frame().address;
        const Json instructions = debug.disassemble(address, -3, 6);
        REQUIRE(instructions.size() == 6);
        CHECK(as_number(instructions[3]["address"]) == as_number(address));
        std::string listing;
        for (const Json& each : instructions) {
            const std::string text = each.value("instruction", "");
            listing += text.substr(0, text.find(' ')) + " ";
        }
        CHECK_THAT(listing, !has("VOTE") && !has("RED") && !has("STG") && !has("MEMBAR"));
        debug.step_instruction();
        CHECK(as_number(debug.frame().address) == as_number(instructions[4]["address"]));

        std::string path;
        for (int step = 0; step < 4; ++step) {
            const Json stop = debug.move("next");
            path += stop.value("reason", "") + " " + std::to_string(debug.frame().line - debug.line("loop")) + ", ";
            if (debug.frame().line == debug.line("loop")) CHECK(debug.frame().address == address);
        }
        CHECK(path == "step -1, step 0, step -1, breakpoint 0, ");
        CHECK(debug.run_to_exit() == 0);
        debug.finish();
        CHECK_THAT(debug.notices(), !has("ran on with no stop"));
    }
}

TEST_CASE("GPU: probes let a step go into a launch, and a goto reach its thread") {
    GpuRun debug("probes-step-in", "reduce");
    debug.launch({"4096"});
    debug.break_at({debug.line("launch"), debug.when("store", "i == 524160")});
    debug.run_to_stop();
    CHECK(debug.move("stepIn")["reason"] == "step");
    CHECK(debug.thread_name() == "GPU: reduce block (0,0,0) thread (0,0,0)");
    debug.console("gpu goto block 3000 thread 5");
    CHECK(debug.wait_for_stop()["reason"] == "goto");
    CHECK(debug.move("continue")["reason"] == "breakpoint");
    CHECK(debug.frame().local("i") == "524160");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: probes pass over launches with no halt, by an argument or by $launch") {
    Probed debug("launches", "loop");
    Json logpoint = debug.when("step", "$launch % 700 == 0 && i == 3");
    logpoint["logMessage"] = "launch {$launch}: {weights[i]}";
    debug.break_at(
        {debug.when("step", "iter == 1500 && i == 9"), debug.when("step", "$launch == 1801 && i == 200"), logpoint});
    debug.run_to_stop();
    CHECK(debug.values({"iter", "i", "weights[i]"}) == "1500 9 1500");
    CHECK(debug.next_values({"iter", "i", "$launch"}) == "1800 200 1801");
    debug.run_to_same_end(4);
    CHECK_THAT(debug.notices(), has("launch 700: 699\n") && has("launch 1400: 1399\n"));

    Probed streams("streams", "streams");
    streams.break_at({streams.when("step", "$launch != iter + 1 || ($launch == 6 && i == 0)")});
    streams.run_to_stop();
    CHECK(streams.values({"iter", "i"}) == "5 0");
    streams.run_to_same_end(2);
}

TEST_CASE("GPU: probes follow a condition that changes at a stop, and device variables keep their values") {
    const std::string variant = GENERATE("", "-rdc");
    Probed debug("changes" + variant, "variables", variant);
    debug.break_at({debug.when("accumulate", "i == 70")});
    debug.run_to_stop();
    debug.break_at({debug.when("accumulate", "i == 71 && round != 2")});
    CHECK(debug.next_values({"round", "i"}) == "0 71");
    CHECK(debug.next_values({"round", "i", "value", "scale[1]"}) == "1 71 143 2");
    debug.break_at({debug.when("accumulate", "i == 0 && total == 6 && scale[1] == 4 && managed_total == 6")});
    CHECK(debug.next_values({"round", "total", "managed_total"}) == "3 6 6");
    debug.break_at({});
    debug.run_to_same_end(8);
}

TEST_CASE("GPU: probes serve a condition that is first set at a stop, from the next launch on") {
    Probed debug("late", "loop");
    debug.break_at({debug.line("step")});
    debug.run_to_stop();
    debug.break_at({debug.when("step", "$launch == 1501 && i == 255")});
    CHECK(debug.next_values({"iter", "i"}) == "1500 255");
    debug.break_at({debug.line("step")});
    debug.move("continue");
    CHECK(debug.values({"iter"}) == "1501");
    debug.break_at({});
    debug.run_to_same_end(8);
}

TEST_CASE("GPU: probes run in graphs, and count their launches") {
    Probed debug("graph", "graph", "-without-constants");
    debug.break_at({debug.when("step", "$launch == 4 && i == 5")});
    debug.run_to_stop();
    CHECK(debug.values({"iter", "weights[i]"}) == "1 3");
    debug.break_at({debug.when("step", "weights[i] == 6 && i == 100")});
    CHECK(debug.next_values({"iter", "i"}) == "0 100");
    debug.run_to_same_end(4);
}

TEST_CASE("GPU: probes follow references and 'this' in each instance of a template") {
    Probed debug("references", "references");
    debug.break_at({debug.when("larger", "first + least == 60000 || this->first - least == 50000.25f")});
    debug.run_to_stop();
    std::set<std::string> found{debug.values({"this->first"})};
    found.insert(debug.next_values({"this->first"}));
    CHECK(found == std::set<std::string>{"50000.5", "60000"});
    debug.run_to_same_end(4);
}

TEST_CASE("GPU: probes change nothing in a full block, a kernel that waits for the host, or a reset") {
    const auto [mode, place, condition, stops] = GENERATE(table<std::string, std::string, std::string, int>({
        {"greedy", "greedy", "i == 1000 && u0 * v1 + w2 * x3 > sqrt(u4) * (v5 - w6 / x7)", 1},
        {"handshake", "awaited", "i == 40 && out[i] == 80", 1},
        {"reset", "step", "i == 7", 2},
    }));
    Probed debug(mode, mode);
    debug.break_at({debug.when(place, condition)});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    for (int stop = 1; stop < stops; ++stop) CHECK(debug.next_values({"iter"}) == "1");
    debug.run_to_same_end(2 * stops);
}

TEST_CASE("GPU: threads that meet a condition stop before the fault of one that does not") {
    GpuRun debug("probes-fault-beside", "faults");
    debug.launch({"global"});
    debug.break_at({debug.when("global", "blockIdx.x == 1 && threadIdx.x % 32 == 7")});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("Another thread has faulted"));
    CHECK_THAT(debug.thread_name(), has("block (1,0,0) thread ("));
    CHECK(debug.frame().line == debug.line("global"));
    CHECK(std::stoi(debug.frame().local("i")) % 32 == 7);
    const std::string first = debug.thread_name();
    CHECK(debug.move("continue")["reason"] == "breakpoint");
    CHECK(debug.thread_name() != first);
    CHECK(debug.move("next")["description"] == "Warp Illegal Address");
    CHECK_THAT(debug.thread_name(), has("block (3,0,0) thread (5,0,0)"));
    CHECK(debug.run_to_exit() != 0);
    debug.finish();
}

TEST_CASE("GPU: probes leave a bad address to the debugger, and the program does not fault") {
    Probed debug("bad-address", "streams");
    debug.break_at({debug.when("step", "iter == 3 && i == 9 && weights[1L << 40] == 0")});
    const Json stop = debug.run_to_stop();
    CHECK(stop["reason"] == "breakpoint");
    CHECK_THAT(stop.value("text", ""), has("cannot be evaluated"));
    debug.break_at({debug.line("copy")});
    debug.move("continue");
    CHECK_THROWS_WITH(debug.frame().evaluate("freed[0]"), has("has been freed"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: probes reach a virtual function, and a later condition there is left to the host") {
    Probed debug("virtual", "none", "-virtual");
    debug.break_at({debug.when("area", "result == 49")});
    debug.run_to_stop();
    debug.break_at({debug.when("area", "result == 36 * 36")});
    CHECK(debug.next_values({"side"}) == "36");
    debug.break_at({});
    debug.run_to_same_end(6);
}

TEST_CASE("GPU: probes serve a library's kernel, and one that is compiled at run time") {
    GpuRun library("probes-library", "reduce");
    library.begin("launch", {{"program", library.folder() + "/reduce-linked"}, {"args", "8192"}});
    library.break_at({library.when("call", "in[i] == 500000")});
    library.run_to_stop();
    CHECK(library.frame().local("i") == "1000000");
    library.finish();
    CHECK(library.halts() == 1);

    GpuRun compiled("probes-cupy", "cupy_kernel.py");
    compiled.begin("launch", {{"env", {{"CUPY_CACHE_DIR", compiled.folder() + "/cupy-cache-probes"}}}});
    compiled.request("setFunctionBreakpoints",
                     {{"breakpoints", {{{"name", "twice"}, {"condition", "x[threadIdx.x] == 7"}}}}});
    compiled.run_to_stop();
    CHECK_THAT(compiled.thread_name(), has("thread (7,0,0)"));
    CHECK(compiled.run_to_exit() == 0);
    compiled.finish();
    CHECK_THAT(compiled.output(), has("sum 992"));
    CHECK_THAT(read_text(compiled.recording()), has("=probes-built"));
}

TEST_CASE("GPU: probes lose no stop on a full GPU", "[.live]") {
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/reduce";
    Debug debug;
    debug.launch({{"program", program}, {"args", "65536"}});
    debug.break_at(program + ".cu", {{{"line", mark(program + ".cu", "call")}, {"condition", "i % 280000 == 77"}}});
    debug.start();
    std::multiset<int> rounds;
    while (debug.await_either("stopped", "exited") == "stopped") {
        CHECK_FALSE(debug.wait_for_stop().contains("text"));
        rounds.insert(std::stoi(debug.frame().local("i")) / 280000);
        debug.request("continue", {{"threadId", Debug::gpu_thread}});
    }
    debug.finish();
    CHECK(rounds.size() == 30);
    CHECK(std::set(rounds.begin(), rounds.end()).size() == 30);
}

// A hit count makes a logpoint's probe send its matches to the gate, so both kinds of probe are compared.
TEST_CASE("GPU: probes agree with the exhaustive search on random conditions", "[.live]") {
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/search";
    Random random(18);
    std::vector<Json> logpoints;
    for (int index = 0; index < 16; ++index) {
        const std::string value = random_integer(random, 2);
        const std::string condition = index % 4 == 3
                                          ? "fabsf(" + value + " * 0.37f) < out[i] + 9.5f * (i % 5) && i % 7 == 0"
                                          : value + " % 23 == " + std::to_string(random.below(3)) + " && i % 3 != 1";
        logpoints.push_back({{"line", mark(program + ".cu", "flat")},
                             {"condition", condition},
                             {"logMessage", std::to_string(index) + ": {" + value + "}"},
                             {"hitCondition", index % 2 == 0 ? "" : "< 100000"}});
    }
    std::vector<std::multiset<std::string>> lines;
    for (const char* const mode : {"exact", "exhaustive"}) {
        Debug debug;
        debug.launch({{"program", program}, {"args", "flat"}, {"gpuSearch", mode}});
        debug.break_at(program + ".cu", logpoints);
        debug.start();
        CHECK(debug.wait_for_exit() == 0);
        debug.finish();
        lines.push_back(log_lines(debug.output("console")));
    }
    CHECK(lines[0].size() > 200);
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(lines[0], lines[1], std::back_inserter(differences));
    CAPTURE(differences);
    CHECK(differences.empty());
}

}  // namespace gpudap::test
