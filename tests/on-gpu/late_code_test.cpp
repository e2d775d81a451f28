// These conditions are set before the debugger knows the kernel's file at all.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: a condition holds in a kernel that has only line information") {
    GpuRun debug("late-lineinfo", "faults");
    debug.begin("launch", {{"program", debug.folder() + "/faults-lineinfo"}, {"args", "race"}});
    debug.break_at({debug.when("race", "threadIdx.x == 37")});
    debug.run_to_stop();
    CHECK_THAT(debug.thread_name(), has("block (0,0,0) thread (37,0,0)"));
    CHECK(debug.frame().line == debug.line("race"));
    debug.finish();
}

}  // namespace gpudap::test
