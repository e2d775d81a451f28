// Maths functions in a kernel's conditions and log messages, where the debugger can call nothing.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: a condition with isnan stops in the one thread that has a NaN") {
    GpuRun debug("maths", "maths");
    debug.launch();
    Json logpoint = debug.when("check", "x == INFINITY");
    logpoint["logMessage"] = "{isinf(x)} {sqrtf(__half2float(over[i]) + 11)} {min(i, 100)}";
    debug.break_at({debug.when("store", "isnan(x)"), logpoint});
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    CHECK(debug.thread_name() == "GPU: divide block (2,0,0) thread (37,0,0)");
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("isfinite(x)", "hover").value == "false");
    CHECK(frame.evaluate("fmaxf(x, 2) + max(i, 1) + fabsf(under[0])").value == "169");
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 1);
    debug.finish();
    CHECK_THAT(debug.notices(), has("[block (1,0,0) thread (6,0,0)] true 9 70"));
}

}  // namespace gpudap::test
