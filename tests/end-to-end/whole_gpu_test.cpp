#include <filesystem>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

std::string thread_names(Debug& debug) {
    std::string names;
    for (const Json& thread : debug.threads())
        names += std::to_string(thread["id"].get<int>() - Debug::gpu_thread) + " " + thread["name"].get<std::string>() +
                 "\n";
    return names;
}

}  // namespace

TEST_CASE("gpu where: it accounts for every thread of a full GPU") {
    Core debug("crowd-full-gpu");
    CHECK(debug.console("gpu where") ==
          "scatter (kernel 0, device 0): 270,336 threads, 2,112 of 8,192 blocks resident\n"
          "  crowd.cu:16: 270,304 threads: all of blocks 0-1, 3-2111; block 2 threads 0-31, 64-127\n"
          "  crowd.cu:6: 32 threads: block 2 threads 32-63");
    const Json kernel = debug.request("gpu/where")["kernels"][0];
    CHECK(kernel["residentBlocks"] == Json::parse("[[0, 2111]]"));
    CHECK(kernel["places"][0]["line"] == 16);
    CHECK(
        kernel["places"][1] ==
        Json::parse(
            R"({"source": {"name": "crowd.cu", "path": "/src/samples/crowd.cu"}, "line": 6, "threadCount": 32, "groups": [{"blocks": [[2, 2]], "threads": [[32, 63]]}]})"));
    debug.finish();
}

TEST_CASE("gpu lists: kernels, warps and lanes are text, trees and data, and leave the focus alone") {
    Core debug("hang");
    debug.console("gpu focus thread 34");
    debug.take_event("invalidated");
    CHECK_THAT(debug.console("gpu kernels"),
               has("wait_forever (kernel 0, device 0): grid (2,1,1), block (64,1,1), 2 of 2 blocks resident"));
    const std::string lanes = "lanes 0, 2-31 active at faults.cu:39; lane 1 divergent at faults.cu:37";
    CHECK_THAT(debug.console("gpu warps"), has("warp 0: lanes 0-31 active at faults.cu:39\n  warp 1: " + lanes));
    const Variable watch = debug.frame().evaluate("gpu lanes");
    CHECK(watch.value == lanes);
    CHECK(watch["lane 1"].value == "thread (33,0,0) divergent at faults.cu:37");
    const Variable scope = debug.frame().scope("GPU");
    CHECK(scope["[warps]"]["warp 1"]["lane 1"].value == watch["lane 1"].value);
    CHECK(scope["[where]"]["faults.cu:37"]["blocks 0-1"].value == "thread 33");
    CHECK(scope["[kernels]"]["summary"].value == "1 kernel");
    CHECK(debug.request("gpu/lanes")["lanes"][1]["state"] == "divergent");
    CHECK(debug.request("gpu/warps")["warps"][1]["lanes"][1]["line"] == 37);
    CHECK(debug.request("gpu/kernels")["kernels"][0]["blockDim"] == Json{64, 1, 1});
    CHECK(debug.frame().evaluate("threadIdx.x").value == "34");
    debug.finish();
    CHECK(debug.count_events("invalidated") == 1);
}

TEST_CASE("gpu across: it singles out the thread at fault, one click from the local") {
    Core debug("global");
    CHECK_THAT(debug.console("gpu across index"),
               has("index across block (3,0,0) warp 0: 192 + threadIdx.x in 31 of 32 threads\n"
                   "  outlier: thread (5,0,0) = 52881784832\n  thread (0,0,0): 192\n"));
    const Variable index = debug.frame().variable("index");
    CHECK(index["outlier"].value == "thread (5,0,0) = 52881784832");
    CHECK(index["[across the block]"]["exited"].value == "threads 32-63");
    CHECK(debug.frame().variable("data")["[across the warp]"]["summary"].value.ends_with(" in all 32 threads"));
    CHECK_THAT(debug.console("gpu across &data[i]"), has(" + 4 * threadIdx.x in all 32 threads"));
    CHECK_THAT(debug.console("gpu across nosuch"), has("out of scope: threads 0-31"));
    CHECK_THROWS_WITH(debug.console("gpu across i++"), has("only reads"));

    const Json data = debug.request("gpu/across", {{"expression", "index"}, {"unit", "block"}});
    CHECK(data["summary"]["outliers"] == Json::parse("[[5, 5]]"));
    CHECK(data["summary"]["coefficients"] == Json{192, 1, 0, 0});
    CHECK(data["values"][5]["number"] == 52881784832);
    CHECK(data["values"][40]["problem"] == "exited");
    CHECK_THROWS_WITH(debug.request("gpu/across", {{"expression", "i"}, {"unit", "thread"}}), has("'arguments.unit'"));
    debug.finish();
}

TEST_CASE("gpu across: it finds the frame's function at whatever depth each thread has it") {
    const TemporaryFolder folder;
    Core debug("crowd", {{"record", folder / "run.rec"}});
    CHECK(debug.frame(2).evaluate("gpu across block i").value == "256 + threadIdx.x in all 128 threads");
    CHECK(debug.frame(2).evaluate("gpu across block tile[threadIdx.x]").value ==
          "128 + 0.5 * threadIdx.x in all 128 threads");
    const Variable across = debug.frame(1).evaluate("gpu across block slot");
    CHECK(across["outlier"].value == "thread (45,0,0) = 68719476736");
    CHECK(across["not in put"].value == "threads 0-31, 64-127");
    debug.console("gpu focus thread 0");
    CHECK(debug.frame().evaluate("gpu across block i").value == "256 + threadIdx.x in all 128 threads");
    CHECK(debug.frame().variable("tile").children({{"filter", "named"}}).at(0).name == "[across the warp]");
    debug.finish();
    check_strict(folder / "run.rec");
}

TEST_CASE("gpu across: registers that an assert has overwritten are not passed off as values") {
    Core debug("assert");
    CHECK_THAT(debug.frame(1).evaluate("gpu across i", "repl").value,
               has("overwritten by __assert_fail") && !has("thread (5,0,0): 32"));
    CHECK_THAT(debug.frame(1).evaluate("gpu across limit", "repl").value, has("thread (5,0,0): 133"));
    debug.finish();
}

TEST_CASE("gpu pin: pins and branches are threads of their own, with ids that last") {
    Core debug("hang");
    debug.console("gpu pin block 1 thread 33");
    CHECK(debug.take_event("thread")["threadId"] == Debug::gpu_thread);
    CHECK(debug.take_event("thread")["threadId"] == Debug::gpu_thread + 1);
    debug.console("gpu focus thread 34");
    CHECK(thread_names(debug) ==
          "0 GPU: wait_forever block (0,0,0) thread (34,0,0)\n"
          "1 GPU pin: wait_forever block (1,0,0) thread (33,0,0)\n"
          "2 GPU branch: lane 1 at faults.cu:37\n");
    CHECK(debug.stack(Debug::gpu_thread + 1).at(0).evaluate("blockIdx.x * 100 + threadIdx.x").value == "133");
    CHECK(debug.stack(Debug::gpu_thread + 2).at(0).line == 37);
    CHECK(debug.frame().line == 39);

    debug.console("gpu unpin block 1 thread 33");
    CHECK_THAT(thread_names(debug), has("2 GPU branch") && !has("pin"));
    for (int thread = 0; thread < 31; ++thread) debug.request("gpu/pin", {{"block", {1}}, {"thread", {thread}}});
    CHECK(debug.threads().size() == 32);
    CHECK_THROWS_WITH(debug.console("gpu pin"), has("31 threads are pinned"));
    CHECK(debug.request("gpu/unpin", {{"all", true}})["pins"].empty());
    CHECK(debug.threads().size() == 2);
    debug.finish();
}

TEST_CASE("gpu pin: one that is not resident is marked, and a watch does not refresh for ever") {
    Core debug("global", Json::object(), {{"clientID", "QtCreator"}, {"supportsInvalidatedEvent", false}});
    for (int round = 0; round < 3; ++round)
        CHECK(debug.frame().evaluate("gpu pin block 1", "variables").value == "1 thread pinned");
    CHECK_THAT(debug.thread_name(Debug::gpu_thread + 1), has("block (1,0,0) thread (5,0,0) (not resident)"));
    CHECK(debug.stack(Debug::gpu_thread + 1).empty());
    CHECK_THROWS_WITH(debug.console("gpu pin block 9"), has("the grid measures"));
    for (int round = 0; round < 3; ++round) debug.frame().evaluate("gpu next thread", "variables");
    CHECK(debug.frame().local("i") == "198");
    debug.finish();
    CHECK(debug.count_events("stopped") == 3);
}

TEST_CASE("gpu next and previous: they walk threads, warps and blocks, and stop at the ends") {
    Core debug("crowd");
    debug.console("gpu focus thread 32");
    const std::vector<std::pair<std::string, std::string>> moves{
        {"previous thread", "287"}, {"next warp", "319"},   {"next block", "447"},    {"previous warp", "415"},
        {"previous warp", "383"},   {"next thread", "384"}, {"previous block", "256"}};
    for (const auto& [move, index] : moves) {
        INFO(move);
        debug.console("gpu " + move);
        CHECK(debug.stack().back().local("i") == index);
    }
    CHECK(debug.request("gpu/next", {{"unit", "block"}})["block"] == Json{3, 0, 0});
    CHECK_THROWS_WITH(debug.console("gpu next block"), "This is the last resident block of scatter.");
    debug.finish();
}

TEST_CASE("buffers: dynamic shared memory ends where the launch said, and not where the GPU rounded it to") {
    Core debug("dynamic-shared");
    const std::vector<Variable> cells = debug.frame().scope("GPU")["[shared memory]"]["cells"].children();
    REQUIRE(cells.size() == 25);
    CHECK(cells.back().value == "12");
    debug.finish();
}

TEST_CASE("buffers: shared memory is under the GPU scope, and a pointer pages with a count") {
    Core debug("crowd");
    CHECK(debug.frame().scope("GPU")["[shared memory]"]["tile"]["[45]"].value == "150.5");
    CHECK(debug.request("gpu/memory")["shared"][0]["indexedVariables"] == 128);
    const Frame kernel = debug.frame(2);
    CHECK(kernel.evaluate("in,3").value == "{0, 0.5, 1}");
    CHECK(kernel.evaluate("in + 2,[culprit - 299]").value == "{1, 1.5}");
    const Variable many = kernel.evaluate("in[0]@1000000");
    CHECK(many.indexed == 1'000'000);
    CHECK(many.value.starts_with("{0, 0.5, 1,"));
    CHECK(many.children({{"start", 511}, {"count", 1}}).at(0).value == "255.5");
    CHECK(many.children({{"start", 999'999}, {"count", 1}}).at(0).value == "<unreadable>");
    debug.finish();
}

TEST_CASE("buffers: characters are shown past any NUL") {
    Host debug("values", {{"setupCommands", {"set print elements 20"}}});
    const Frame frame = debug.run_to("return");
    CHECK_THAT(frame.evaluate("(char*)small,1000").value, has(R"(\353\002\000)"));
    CHECK_THAT(frame.evaluate("(char*)million,80000").value, has(R"(\037N\000)"));
    debug.finish();
}

TEST_CASE("gpu dump: NumPy loads it, CSV and raw hold the same, and nothing is overwritten unasked") {
    const std::string python = need_numpy();
    const TemporaryFolder folder;
    const bool recorded = GENERATE(false, true);
    Core debug("crowd", {{"cwd", folder.path()}, {"record", recorded ? "run.rec" : ""}});
    const auto dump = [&debug](const std::string& rest) {
        return debug.frame(2).evaluate("gpu dump " + rest, "repl").value;
    };
    const auto numpy = [&](const std::string& code) {
        return run({python, "-c", "import os, numpy as n; os.chdir('" + folder.path() + "'); print(" + code + ")"})
            .output;
    };
    CHECK(dump("in 512 in.npy") ==
          "Wrote 512 elements of type float to " + folder / "in.npy" +
              ". Minimum 0, maximum 255.5, 0 NaNs. The minimum is at [0], and the maximum at [511].");
    dump("in 512 \"my file.CSV\"");
    dump("tile 128 tile.bin");
    CHECK(numpy("(n.load('in.npy') == n.arange(512) / 2).all(), n.load('in.npy').dtype") == "True float32\n");
    CHECK(numpy("(n.loadtxt('my file.CSV') == n.load('in.npy')).all(), n.fromfile('tile.bin', 'f4')[45]") ==
          "True 150.5\n");

    CHECK_THROWS_WITH(dump("in 2 in.npy"), has("exists") && has("'overwrite'"));
    CHECK_THROWS_WITH(dump("in 99999999 in.npy overwrite"), has("nothing was written"));
    CHECK_THROWS_WITH(dump("in 99999999 new.npy"), has("The last of the 99999999 elements cannot be read"));
    CHECK_THROWS_WITH(dump("i 1 new.npy"), has("no pointer"));
    CHECK(numpy("n.load('in.npy').shape, sorted(f for f in os.listdir() if 'npy' in f)") == "(512,) ['in.npy']\n");
    dump("in + 1 culprit-299 in.npy overwrite");
    CHECK(numpy("list(map(float, n.load('in.npy')))") == "[0.5, 1.0]\n");
    debug.finish();

    std::filesystem::remove(folder / "tile.bin");
    if (recorded) check_strict(folder / "run.rec");
    CHECK_FALSE(std::filesystem::exists(folder / "tile.bin"));
}

TEST_CASE("gpu dump: a pipe is written to, and one that nothing reads is an error") {
    const TemporaryFolder folder;
    REQUIRE(run({"mkfifo", folder / "pipe"}).exit_code == 0);
    Host debug("containers", {{"cwd", folder.path()}});
    debug.run_to_mode("containers");
    CHECK_THROWS_WITH(debug.console("gpu dump million 2 pipe overwrite"), has("nothing reads from it"));
    Background reader({"sh", "-c", R"(echo size $(wc -c <"$0") end)", folder / "pipe"});
    debug.console("gpu dump million 2 pipe overwrite");
    CHECK_THAT(reader.wait_for("end"), has("size 8 end"));
    CHECK(std::filesystem::is_fifo(folder / "pipe"));
    debug.finish();
}

TEST_CASE("gpu dump: the host's arrays and vectors of every kind of number") {
    const std::string python = need_numpy();
    const TemporaryFolder folder;
    Host debug("containers", {{"cwd", folder.path()}});
    const Frame frame = debug.run_to_mode("containers");
    const auto loaded = [&](const std::string& expression, int count) {
        debug.request("gpu/dump",
                      {{"expression", expression}, {"count", count}, {"path", "a.npy"}, {"overwrite", true}});
        return run({python, "-c", "import numpy, sys; a = numpy.load(sys.argv[1]); print(a.dtype, a.tolist())",
                    folder / "a.npy"})
            .output;
    };
    CHECK(loaded("few", 3) == "int32 [1, 2, 3]\n");
    CHECK(loaded("corners", 2) == "float32 [[1.0, 2.5, -3.0], [4.0, 5.0, 6.0]]\n");
    CHECK(loaded("&half", 1) == "float16 [1.5]\n");
    CHECK(loaded("brains", 2) == "float32 [-2.75, inf]\n");
    CHECK(loaded("(size_t*)&backwards", 1) == "uint64 [36864]\n");
    CHECK_THAT(frame.evaluate("gpu dump (float*)&minus 1 nan.csv").value, has(" 1 NaN.") && !has("Minimum"));
    CHECK_THAT(frame.evaluate("gpu dump (float*)&minus 1 nan.csv").value, has("Done once"));
    CHECK_THROWS_WITH(loaded("&record", 1), has("Record, which is not a number"));
    CHECK_THROWS_WITH(debug.console("gpu dump few 1 no/such/folder"), has("Cannot write"));
    debug.finish();
}

}  // namespace gpudap::test
