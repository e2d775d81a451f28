// Changing the data breakpoints halts the program, even if there are none.
#include <set>
#include <string>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

void halt_unseen(GpuRun& debug) {
    debug.request("setDataBreakpoints", {{"breakpoints", Json::array()}});
}

}  // namespace

TEST_CASE("GPU: a hidden halt leaves a spinning kernel running, and a step over the wait for it unfinished") {
    GpuRun debug("hidden-halt-step", "spin");
    debug.launch();
    debug.break_at({debug.line("wait")});
    debug.run_to_stop();
    debug.request("next", {{"threadId", 1}});
    for (int count = 0; count < 3; ++count) halt_unseen(debug);
    CHECK(debug.move("pause")["reason"] == "pause");
    CHECK(debug.count_events("stopped") == 2);
    CHECK(debug.main_frame().line == debug.line("wait"));
    debug.finish();
}

TEST_CASE("GPU: hidden halts during a search lose no match") {
    GpuRun debug("hidden-halt-search", "reduce");
    debug.launch({"8"});
    debug.break_at({debug.line("launch"), debug.when("call", "i == 5 || i == 700")});
    debug.run_to_stop();
    std::set<std::string> found;
    for (int count = 0; count < 2; ++count) {
        debug.request("continue", {{"threadId", 1}});
        for (int halts = 0; halts < 4; ++halts) halt_unseen(debug);
        CHECK(debug.wait_for_stop()["reason"] == "breakpoint");
        found.insert(debug.frame().local("i"));
    }
    CHECK(found == std::set<std::string>{"5", "700"});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

}  // namespace gpudap::test
