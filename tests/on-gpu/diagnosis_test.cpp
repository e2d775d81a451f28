// Faults, API errors and hangs.
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

struct Truth {
    std::string mode;
    /// The flat indices of the threads at fault in the warp, and the block.
    std::string culprits;
    int block = 0;
};

/// The first frame that an editor would open.
Frame first_with_source(Debug& debug) {
    for (const Frame& frame : debug.stack()) {
        if (!frame.source.is_null()) return frame;
    }
    return {};
}

struct Score {
    int right = 0;
    int certain = 0;

    void take(GpuRun& debug, const Truth& truth) {
        INFO(truth.mode);
        REQUIRE(debug.run_to_stop()["reason"] == "exception");
        const Json why = debug.request("gpu/why");
        INFO(why["text"]);
        const bool is_right =
            why["culprits"] == Json::parse(truth.culprits) && why["thread"]["block"][0] == truth.block;
        if (why["confidence"] == "certain") CHECK(is_right);
        right += static_cast<int>(is_right);
        certain += static_cast<int>(why["confidence"] == "certain");
        if (truth.mode != "recursion" && why.contains("line")) {
            CHECK(why["line"] == debug.line(truth.mode));
            CHECK(first_with_source(debug).line == debug.line(truth.mode));
        }
        debug.finish();
    }
};

void check_build(const std::string& build) {
    Score score;
    for (const Truth& truth : {Truth{"shared", "[[37,37]]"}, Truth{"misaligned", "[[5,5]]"}}) {
        GpuRun debug(std::string("fault-").append(truth.mode).append(build), "faults");
        debug.begin("launch", {{"program", debug.folder() + "/faults" + build}, {"args", truth.mode}});
        score.take(debug, truth);
    }
    CHECK(score.right == 2);
}

}  // namespace

TEST_CASE("GPU: a fault opens at its own line, in the thread at fault", "[rocm]") {
    GpuRun debug("fault", "faults");
    debug.launch({"global"});
    const Json stop = debug.run_to_stop();
    CHECK(stop["description"] == by_vendor("Warp Illegal Address", "SIGSEGV"));
    const std::string text = stop.value("text", "");
    CHECK_THAT(text, has("A write of 4 bytes") && has("faults.cu:9") && has("write_global<<<(4,1,1), (64,1,1)>>>") &&
                         has("block (3,0,0) thread 5") &&
                         has(by_vendor("If you continue, the program is killed", "is aborted")));
    CHECK(debug.thread_name() == "GPU: write_global block (3,0,0) thread (5,0,0)");
    CHECK(debug.frame().line == 9);
    CHECK(debug.frame().local("index") == "52881784832");
    CHECK(debug.request("exceptionInfo", {{"threadId", Debug::gpu_thread}})["description"] == text);
    CHECK(debug.console("gpu why") == text);
    CHECK_THAT(debug.output("stderr"), has(text));
    CHECK(debug.run_to_exit() != 0);
    debug.finish();
}

TEST_CASE("GPU: a failed assert stops in its thread, and warns about continuing", "[rocm]") {
    GpuRun debug("assert", "faults");
    debug.launch({"assert"});
    CHECK_THAT(debug.run_to_stop().value("text", ""),
               has("An assert failed") && has("faults.cu:31") &&
                   has(by_vendor("told that the kernel succeeded", "is aborted")));
    CHECK(debug.thread_name() == "GPU: check block (2,0,0) thread (5,0,0)");
    CHECK(debug.frame(1).line == debug.line("assert"));
    CHECK(debug.frame(1).local("limit") == "133");
    debug.finish();
}

TEST_CASE("GPU: the culprit is found with -G, with -lineinfo, and with no debug information") {
    check_build(GENERATE(as<std::string>{}, "", "-lineinfo", "-plain"));
}

TEST_CASE("GPU: of faults of many shapes, most are traced and none is confidently wrong") {
    std::string odd_lanes = "[[1,1]";
    for (int lane = 3; lane < 32; lane += 2) odd_lanes += "," + Json{lane, lane}.dump();
    const std::vector<Truth> truths{
        {"guard", "[[232,255]]", 3}, {"null", "[[0,31]]"},     {"row", "[[19,19]]"},     {"stride", "[[8,31]]"},
        {"load", "[[11,11]]", 1},    {"underflow", "[[0,0]]"}, {"tile", "[[20,31]]"},    {"vector", odd_lanes + "]"},
        {"atomic", "[[41,41]]"},     {"recursion", "[[7,7]]"}, {"freed", "[[0,31]]"},    {"branch", "[[13,13]]"},
        {"list", "[[22,22]]"},       {"local", "[[9,9]]"},     {"asserts", "[[29,31]]"}, {"decoy", "[[28,28]]"}};
    Score score;
    for (const Truth& truth : truths) {
        GpuRun debug("mistake-" + truth.mode, "mistakes");
        debug.launch({truth.mode});
        score.take(debug, truth);
    }
    CHECK(score.right >= 13);
    CHECK(score.certain >= 5);
}

TEST_CASE("GPU: a refused launch stops once, at the user's line, with the driver's reason") {
    const bool by_filter = GENERATE(false, true);
    GpuRun debug(by_filter ? "api-filter" : "api-error", "faults");
    if (by_filter)
        CHECK(debug.request("setExceptionBreakpoints", {{"filters", {"gpu-api"}}})["breakpoints"][0]["verified"] ==
              true);
    debug.begin("launch", {{"args", "config"}, {"onAPIError", by_filter ? "ignore" : "stop"}});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("cudaLaunchKernel failed with cudaError") &&
                                                          has("at faults.cu:57") &&
                                                          has("block dimensions of (2048,1,1)"));
    CHECK(first_with_source(debug).line == debug.line("config"));
    CHECK(debug.run_to_exit() == 1);
    CHECK(debug.count_events("stopped") == 1);
    debug.finish();
}

TEST_CASE("GPU: with no stop asked for, a refused launch still gives its reason") {
    GpuRun debug("api-warning", "faults");
    debug.launch({"config"});
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-api"}}});
    debug.request("setExceptionBreakpoints", {{"filters", Json::array()}});
    debug.start();
    CHECK(debug.wait_for_exit() == 1);
    CHECK_THAT(debug.output("console"), has("block dimensions of (2048,1,1)"));
    debug.finish();
}

}  // namespace gpudap::test
