// Data breakpoints and NaNs in buffers that a kernel reads through textures.
#include <fmt/format.h>

#include <sstream>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: textures: a watch on reads stops in just those threads whose result depends on its texel") {
    const std::string variant = GENERATE("", "-optimised");
    GpuRun debug("textures" + variant, "textures");
    const std::vector<std::string> command{debug.folder() + "/textures" + variant};
    debug.begin("launch", {{"program", command[0]}});
    debug.break_at({debug.line("first")});
    debug.run_to_stop();
    debug.frame().evaluate("gpu watch read texels[64]", "repl");
    debug.request("continue", {{"threadId", 1}});

    // Past an edge, two corners of one fetch can be the same texel.
    std::set<std::pair<int, int>> stopped;
    while (debug.await_either("stopped", "exited") == "stopped") {
        const std::string text = debug.wait_for_stop().value("text", "");
        const Json focus = debug.request("gpu/focus", Json::object());
        const int launch = focus["block"][0];
        CHECK_THAT(text, has(fmt::format("texels[64] has been read, and holds 3, through a texture at textures.cu:{},",
                                         debug.line(launch == 16 ? "fetch" : "sample"))));
        stopped.emplace(launch, focus["thread"][0]);
        debug.request("continue", {{"threadId", 1}});
    }
    debug.end_as_with_no_debugger(command);

    std::set<std::pair<int, int>> readers;
    std::istringstream lines(debug.output());
    for (int launch = 0, thread = 0; lines >> launch >> thread;) readers.emplace(launch, thread);
    CHECK(readers.size() > 50);
    CHECK(Json(stopped) == Json(readers));
}

TEST_CASE("GPU: textures: a NaN that a kernel only fetches and stores is seen to come from its texture") {
    const std::string variant = GENERATE("", "-optimised");
    GpuRun debug("textures-nan" + variant, "textures");
    const std::vector<std::string> command{debug.folder() + "/textures" + variant, "nan"};
    debug.begin("launch", {{"program", command[0]}, {"args", {"nan"}}, {"stopOnNan", true}});
    CHECK(
        debug.run_to_stop().value("text", "") ==
        fmt::format("The first NaN in fetch has come from a texture or a surface, at textures.cu:{}, in block (16,0,0) "
                    "thread (21,0,0).",
                    debug.line("fetch")));
    CHECK_THAT(debug.move("continue").value("text", ""), has("The first NaN in sample has come from a texture"));
    debug.request("continue", {{"threadId", 1}});
    debug.end_as_with_no_debugger(command);
}

}  // namespace gpudap::test
