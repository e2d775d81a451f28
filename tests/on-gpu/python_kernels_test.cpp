// The recipes of docs/python.md, and the toolkit's containers.
#include <filesystem>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

Frame stop_in_kernel(GpuRun& debug, const std::string& framework) {
    const int line = mark(fixture("samples/python_kernels.py"), framework);
    const std::string cache = debug.folder() + "/cache-of-" + framework;
    debug.begin("launch", {{"args", {framework}}, {"env", {{"CUPY_CACHE_DIR", cache}, {"NUMBA_CACHE_DIR", cache}}}});
    debug.Debug::break_at(debug.folder() + "/python_kernels.py", {{{"line", line}, {"condition", "i == 100"}}});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK_THAT(debug.thread_name(), has("block (1,0,0) thread (36,0,0)"));
    CHECK(debug.frame().line == line);
    CHECK(debug.frame().source["name"] == "python_kernels.py");
    return debug.frame();
}

}  // namespace

TEST_CASE("GPU: Python: a numba kernel stops with no set-up, shows its arrays, and gives the same results") {
    GpuRun debug("numba-plain", "python_kernels.py");
    const Frame frame = stop_in_kernel(debug, "numba");
    CHECK(frame.local("t") == "2");
    CHECK(frame.evaluate("x[i]").value == "100");
    CHECK(frame.evaluate("m[6, 4]").value == "1000");
    CHECK(frame.evaluate("x[-1] + turned[1, 2]").value == "288");
    CHECK(frame.variable("turned")["shape"]["[1]"].value == "16");
    CHECK_THROWS_WITH(frame.evaluate("m[1]"), has("2 dimensions"));
    CHECK_THAT(frame.local("x"), has("size=256 {0, 1, 2"));
    CHECK_THAT(frame.local("m"), has("shape=(16, 16) {{0, 10, 20"));
    CHECK(frame.variable("x")["[3]"].value == "3");
    CHECK(frame.variable("m")["[2]"]["[1]"].value == "330");
    CHECK_THAT(debug.console("gpu find m where value == 170"), has("[1][1]"));
    const TemporaryFolder folder;
    CHECK(debug.request("gpu/dump", {{"expression", "m"}, {"path", folder / "m"}, {"frameId", frame.id}})["shape"] ==
          Json{16, 16});
    CHECK(frame.variable("m")["[6]"].set("[4]", "1100").value == "1100");
    CHECK(debug.frame().evaluate("x[5] = 7", "repl").value == "7");
    CHECK(debug.frame().evaluate("x[5]").value == "7");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output(), has("inf 1102."));
    if (GpuRun::is_live()) CHECK_FALSE(std::filesystem::exists(debug.folder() + "/cache-of-numba"));
    debug.finish();
}

TEST_CASE("GPU: Python: an element of a numba array can be set, whatever its type") {
    GpuRun debug("numba-types", "numba_types.py");
    debug.launch();
    debug.Debug::break_at(debug.folder() + "/numba_types.py", {mark(fixture("samples/numba_types.py"), "gather")});
    debug.run_to_stop();
    debug.Debug::break_at(debug.folder() + "/numba_types.py", {});
    CHECK(debug.frame().variable("halves").set("[0]", "1.5").value == "1.5");
    CHECK(debug.frame().variable("waves")["[1]"].set("imag", "20").value == "20");
    for (const char* const write : {"halves[1] += 0.25", "records[2][0] = 3", "counts.data[3] = 40", "waves[3].imag++"})
        CHECK_NOTHROW(debug.frame().evaluate(write, "repl"));
    CHECK_THROWS_WITH(debug.frame().evaluate("waves[0] = waves[1]", "repl"), has("Set each of its parts"));
    CHECK(debug.frame().evaluate("halves[1]").value == "0.25");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output(), has("gathered [1.5, 20.25, 3.0, 41.0]"));
    debug.finish();
}

TEST_CASE("GPU: Python: a breakpoint in a CuPy kernel's string stops there with no set-up") {
    GpuRun debug("cupy-plain", "python_kernels.py");
    const Frame frame = stop_in_kernel(debug, "cupy");
    CHECK(frame.local("doubled") == "200");
    debug.move("next");
    CHECK(debug.frame().line == frame.line + 1);
    CHECK(debug.frame().evaluate("x[i]").value == "200");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output(), has("sum 65280"));
    debug.finish();
}

TEST_CASE("GPU: Thrust's vectors, spans, arrays and fragments show their elements") {
    GpuRun debug("containers", "containers");
    debug.launch();
    debug.break_at({debug.line("launch"), debug.when("total", "threadIdx.x == 37")});
    debug.run_to_stop();
    CHECK(debug.frame().evaluate("values[5]").value == "105");
    CHECK(debug.frame().variable("values")["[63]"].value == "163");
    CHECK_THAT(debug.console("gpu find values where value > 161"), has("2 of 64"));
    debug.move("continue");
    const Frame frame = debug.frame();
    // Only the thread's own warp waits, and the other may have written its elements already.
    CHECK(frame.variable("values")["[40]"].value == "140");
    CHECK(frame.evaluate("values[37]").value == "137");
    CHECK(frame.evaluate("values.size()").value == "64");
    CHECK(frame.evaluate("steps[2]").value == "7");
    CHECK(frame.variable("tile")["[7]"].value == "37.5");
    CHECK(frame.evaluate("tile[1]").value == "37.5");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

}  // namespace gpudap::test
