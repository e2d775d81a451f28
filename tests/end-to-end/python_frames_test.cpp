#include <algorithm>

#include "end-to-end/sessions.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

std::vector<int> lines_in(const std::string& script, const std::vector<Frame>& stack) {
    std::vector<int> lines;
    for (const Frame& frame : stack) {
        if (frame.source.is_object() && frame.source.value("path", "") == script) lines.push_back(frame.line);
    }
    return lines;
}

}  // namespace

TEST_CASE("python: each thread's stack has Python's functions and lines, in every version") {
    const std::string script = fixture("host/nested.py");
    const std::string python = GENERATE(from_range(pythons()));
    INFO(python);
    Debug debug;
    debug.launch({{"program", python}, {"args", {script}}, {"debugger", "gdb"}});
    const int thread = debug.run_to_stop()["threadId"];
    const std::vector<Frame> stack = debug.stack();
    CHECK(lines_in(script, stack) == std::vector{12, 10, 19});
    const auto method = std::ranges::find_if(stack, [](const Frame& frame) { return frame.name.ends_with("前"); });
    REQUIRE(method != stack.end());
    CHECK(method->scope_names().empty());
    // The interpreter's own frames lie between a function and the one that C has called for it.
    CHECK_THAT(std::prev(method)->name, !has("lambda"));
    const std::vector<int> main_lines = lines_in(script, debug.stack(1));
    CHECK((main_lines == std::vector{23} || main_lines == std::vector{24}));

    const Json page =
        debug.request("stackTrace", {{"threadId", thread}, {"startFrame", method - stack.begin()}, {"levels", 1}});
    CHECK(page["stackFrames"][0]["name"] == method->name);
    CHECK(page["totalFrames"] == stack.size());
    debug.finish();
}

TEST_CASE("python: a recording holds the frames of a stop at which nobody looked") {
    const TemporaryFolder folder;
    const std::string script = fixture("host/nested.py");
    Debug live;
    live.launch({{"program", script}, {"debugger", "gdb"}, {"record", folder / "run.rec"}});
    live.run_to_stop();
    live.finish();
    Debug walk;
    walk.launch({{"replay", folder / "run.rec"}});
    walk.run_to_stop();
    CHECK(lines_in(script, walk.stack()) == std::vector{12, 10, 19});
    walk.finish();
}

TEST_CASE("python: triage names the user's line, and its recording has the same stacks") {
    const TemporaryFolder folder;
    const Json report =
        triage_report({"--record", folder / "run.rec", "--debugger-path", "gdb", "--", fixture("host/nested.py")});
    CHECK(report["status"] == 3);
    CHECK(report["findings"][0]["line"] == 12);
    CHECK_THAT(report["stacks"].dump(), has(R"("language":"python")") && !has("_PyEval"));
    CHECK(triage_report({"--replay", folder / "run.rec"})["stacks"] == report["stacks"]);
}

TEST_CASE("python: in an editor NCCL's watchdog is off unless the user has set it, and launches can block") {
    Debug debug;
    debug.launch(
        {{"program", "sh"},
         {"args", {"-c", "echo $TORCH_NCCL_ENABLE_MONITORING $TORCH_NCCL_ASYNC_ERROR_HANDLING $CUDA_LAUNCH_BLOCKING"}},
         {"debugger", "gdb"},
         {"launchBlocking", true},
         {"env", {{"TORCH_NCCL_ASYNC_ERROR_HANDLING", "3"}}}});
    debug.start();
    debug.wait_for_exit();
    CHECK_THAT(debug.output(), has("0 3 1"));
    debug.finish();
}

}  // namespace gpudap::test
