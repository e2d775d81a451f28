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
        blocks.insert(std::stoi(debug.frame().local("i")) / 128);
        debug.request("continue", {{"threadId", Debug::gpu_thread}});
    }
    debug.finish();
    CHECK_THAT(debug.output(), has("cudaSuccess"));
    return blocks;
}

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

TEST_CASE("GPU: where warps exit early, the host's search stops in each block or names it as lost") {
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

TEST_CASE("GPU: where warps exit early, goto arrives or says that the driver has lost its thread") {
    GpuRun debug("rounds-goto", "rounds");
    debug.launch();
    debug.break_at({debug.line("store")});
    debug.run_to_stop();
    debug.request("gpu/goto", {{"block", {2277}}, {"thread", {5}}});
    const bool has_stopped = debug.await_either("stopped", "exited") == "stopped";
    const std::string said = has_stopped ? debug.wait_for_stop().value("text", "") : debug.notices();
    if (said.empty()) {
        CHECK(debug.frame().local("i") == "291461");
    } else {
        CHECK_THAT(said, has("The driver has let the thread at block (2277,0,0) thread (5,0,0) run to its end"));
    }
    debug.finish();
}

}  // namespace gpudap::test
