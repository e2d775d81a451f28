// When the driver resumes a full GPU that has room, new blocks can run past every breakpoint. Which ones do is chance.
#include <regex>
#include <set>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

const std::string eight_threads = "blockIdx.x % 1100 == 77 && threadIdx.x == 5";
const std::multiset<int> their_blocks{77, 1177, 2277, 3377, 4477, 5577, 6677, 7777};

std::multiset<int> blocks_of_stops_to_exit(GpuRun& debug) {
    std::multiset<int> blocks;
    while (debug.await_either("stopped", "exited") == "stopped") {
        debug.wait_for_stop();
        const Json block = debug.request("gpu/focus", Json::object())["block"];
        blocks.insert(block[0].get<int>() + (32 * block[1].get<int>()) + (512 * block[2].get<int>()));
        debug.request("continue", {{"threadId", Debug::gpu_thread}});
    }
    debug.finish();
    CHECK_THAT(debug.output(), has("cudaSuccess"));
    return blocks;
}

/// No probe can be placed in this launch, since it is running already.
class RunningLaunch : public GpuRun {
public:
    explicit RunningLaunch(const std::string& scenario, const std::string& variant = "",
                           const std::vector<std::string>& arguments = {})
        : GpuRun("rounds-" + scenario + variant, "rounds") {
        begin("launch", {{"program", folder() + "/rounds" + variant}, {"args", arguments}});
        break_at({line("store")});
        // In the optimised builds, the breakpoint first slides into `main`, and must not stop there.
        CHECK(run_to_stop()["threadId"] == gpu_thread);
    }

    void continue_with(const Json& breakpoint) {
        break_at({breakpoint});
        request("continue", {{"threadId", gpu_thread}});
    }
};

const std::vector<std::string> builds{"", "-optimised", "-from-ptx", "-optimised-from-ptx"};

/// An even series is written as its first two blocks, an ellipsis and its last.
std::multiset<int> blocks_named_as_lost(const std::string& notices) {
    std::multiset<int> blocks;
    const std::regex notice("In rounds, blocks? (.*) ran with no halt");
    for (std::sregex_iterator each(notices.begin(), notices.end(), notice); each != std::sregex_iterator(); ++each) {
        const std::string list = (*each)[1];
        const auto is_named = [&](int block) { return list.find(std::to_string(block)) != std::string::npos; };
        const int first = std::stoi(list);
        const int last = std::stoi(list.substr(list.rfind(' ') + 1));
        for (const int block : their_blocks) {
            if (block >= first && block <= last && (is_named(block) || list.find("...") != std::string::npos))
                blocks.insert(block);
        }
    }
    return blocks;
}

}  // namespace

TEST_CASE("GPU: where warps exit early, a condition that the GPU tests loses no stop") {
    GpuRun debug("rounds-probes", "rounds");
    debug.launch();
    debug.break_at({debug.when("store", eight_threads)});
    debug.start();
    CHECK(blocks_of_stops_to_exit(debug) == their_blocks);
    CHECK_THAT(debug.notices(), !has("with no halt") && !has("with no stop"));
}

TEST_CASE("GPU: where warps exit early, a data breakpoint loses no stop") {
    GpuRun debug("rounds-watches", "rounds");
    debug.launch();
    debug.break_at({debug.line("launch")});
    debug.run_to_stop();
    for (const int block : {77, 2277, 4477, 7777})
        debug.frame().evaluate("gpu watch out[" + std::to_string((block * 128) + 5) + "]", "repl");
    debug.request("continue", {{"threadId", 1}});
    CHECK(blocks_of_stops_to_exit(debug) == std::multiset{77, 2277, 4477, 7777});
}

TEST_CASE("GPU: where warps exit early, a search with no entry hold stops in each block or names it as lost") {
    GpuRun debug("rounds-host", "rounds");
    debug.begin("launch", {{"gpuProbes", false}});
    debug.break_at({debug.when("store", eight_threads)});
    debug.start();
    std::multiset<int> blocks = blocks_of_stops_to_exit(debug);
    INFO(debug.notices());
    if (!GpuRun::is_live()) CHECK(blocks != their_blocks);
    blocks.merge(blocks_named_as_lost(debug.notices()));
    CHECK(blocks == their_blocks);
}

TEST_CASE("GPU: where warps exit early, a condition that is set in the running launch loses no stop") {
    RunningLaunch debug("running", GENERATE(from_range(builds)));
    debug.continue_with(debug.when("store", eight_threads));
    CHECK(blocks_of_stops_to_exit(debug) == their_blocks);
    CHECK_THAT(debug.notices(), !has("with no halt"));
}

TEST_CASE("GPU: where warps exit early, no stop is lost in a grid of three dimensions") {
    RunningLaunch debug("cube", "", {"cube"});
    debug.continue_with(debug.when("store", "block % 1100 == 77 && threadIdx.x == 5"));
    CHECK(blocks_of_stops_to_exit(debug) == their_blocks);
    CHECK_THAT(debug.notices(), !has("with no halt"));
}

TEST_CASE("GPU: where warps exit early, a logpoint on the host counts every block") {
    RunningLaunch debug("log");
    debug.continue_with({{"line", debug.line("store")},
                         {"condition", "blockIdx.x >= 2500 && threadIdx.x == 5"},
                         {"logMessage", "{block}"}});
    CHECK(blocks_of_stops_to_exit(debug).empty());
    CHECK(log_lines(debug.notices()).size() == 1000);
    CHECK_THAT(debug.notices(), has("left out 4,692 lines") && !has("with no halt"));
}

TEST_CASE("GPU: where warps exit early, goto arrives") {
    RunningLaunch debug("goto", GENERATE(from_range(builds)));
    debug.request("gpu/goto", {{"block", {7777}}, {"thread", {5}}});
    CHECK(debug.wait_for_stop().value("text", "").empty());
    CHECK(debug.thread_name() == "GPU: rounds block (7777,0,0) thread (5,0,0)");
    CHECK(debug.frame().line == debug.line("store"));
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a thread that has been held is shown at its kernel's entry, and steps on from there") {
    RunningLaunch debug("held", GENERATE("", "-optimised"));
    debug.continue_with(debug.when("store", "blockIdx.x >= 3000 && threadIdx.x == 5"));
    debug.wait_for_stop();
    const Json last = debug.request("gpu/kernels")["kernels"][0]["residentBlocks"].back()[1];
    debug.request("gpu/focus", {{"block", {last}}, {"thread", {0}}});
    REQUIRE(debug.stack().size() == 1);
    const Frame held = debug.frame();
    CHECK(held.name == "rounds");
    CHECK(held.line == debug.line("heading"));
    CHECK(debug.request("gpu/lanes")["lanes"][0]["line"] == debug.line("heading"));
    CHECK_THAT(debug.disassemble(held.address, 0, 1)[0].value("instruction", ""), has("R1, c[0x0][0x28]"));
    debug.step_instruction();
    CHECK(std::stoull(debug.frame().address, nullptr, 16) == std::stoull(held.address, nullptr, 16) + 16);

    debug.request("gpu/focus", {{"block", {last}}, {"thread", {32}}});
    CHECK(debug.frame().address == held.address);
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().line == debug.line("heading") + 1);
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a program that is let go in the middle of a search has no blocks held", "[.live]") {
    const std::string sample = environment_variable("GPU_DAP_LIVE_SAMPLES") + "/rounds";
    const int line = mark(sample + ".cu", "store");
    Debug debug;
    debug.launch({{"program", sample}});
    debug.break_at(sample + ".cu", {line});
    debug.run_to_stop();
    const std::string inferiors = debug.console("info inferiors");
    const pid_t program = std::stoi(inferiors.substr(inferiors.find("process ") + std::string("process ").size()));
    const Json logpoint{
        {"line", line}, {"condition", "blockIdx.x % 100 == 99 && threadIdx.x == 5"}, {"logMessage", "{block}"}};
    debug.break_at(sample + ".cu", {logpoint});
    debug.request("continue", {{"threadId", Debug::gpu_thread}});
    while (log_lines(debug.output("console")).size() < 30) debug.take_event("output");
    debug.request("disconnect", {{"terminateDebuggee", false}});
    CHECK(survivors_of({program}) == nobody);
}

}  // namespace gpudap::test
