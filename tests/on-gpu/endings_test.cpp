#include "support/endings.hpp"

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: however a session is cut off, its spinning kernel ends", "[.live]") {
    const std::string_view ending = GENERATE(from_range(endings));
    INFO(ending);
    const std::string program = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/spin";
    Debug debug;
    debug.launch({{"program", program}});
    debug.break_at(program + ".cu", {mark(program + ".cu", "lap")});
    REQUIRE(debug.run_to_stop()["threadId"] == Debug::gpu_thread);
    debug.break_at(program + ".cu", {});
    debug.request("continue", {{"threadId", 1}});
    const std::vector<pid_t> processes = os::descendants_of(debug.pid());
    bring_about(ending, debug);
    CHECK(survivors_of(processes) == nobody);
}

}  // namespace gpudap::test
