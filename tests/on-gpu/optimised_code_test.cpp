// Faults and hangs, live, in the samples of fixtures/samples/field that are built with -O3 -lineinfo.
#include <algorithm>
#include <chrono>
#include <thread>

#include "on-gpu/gpu_run.hpp"
#include "on-gpu/triage_scenario.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

int field_line(const std::string& sample, const std::string& name) {
    return mark(fixture("samples/field/" + sample + ".cu"), name);
}

Json pause_in_kernel(GpuRun& debug, const std::string& mode) {
    debug.launch({mode});
    debug.start();
    // Nothing shows from outside when its kernel has started.
    std::this_thread::sleep_for(std::chrono::seconds(is_on_gpu() ? 5 : 1));
    debug.request("pause", {{"threadId", 1}});
    return debug.wait_for_stop();
}

}  // namespace

TEST_CASE("GPU: an optimised fault, assert or trap is explained at the user's line") {
    const auto [sample, mode, marked, words] = GENERATE(table<std::string, std::string, std::string, std::string>({
        {"inlined", "one", "add", "inlined into ops::count"},
        {"inlined", "assert", "checked", R"(is: value < limit && "bin is too large")"},
        {"inlined", "calls", "gather", "block (0,0,0)"},
        {"ends", "trap", "trap", "At fault: block (2,0,0) thread 41."},
        // These warps exit right after their stores.
        {"ends", "store", "store", "block (5,0,0) thread 70."},
        {"ends", "early", "early", "block (5,0,0)"},
    }));
    GpuRun debug("optimised-" + mode, sample);
    debug.launch({mode});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has(words));
    CHECK(debug.request("gpu/why")["line"] == field_line(sample, marked));
    if (sample == "ends") CHECK(debug.frame().line == field_line(sample, marked));
    if (mode == "one") CHECK(debug.stack().back().evaluate("arg2").value == "512");
    debug.finish();
}

TEST_CASE("GPU: a warp in an exit fence that lies after another function has its kernel's frame") {
    GpuRun debug("optimised-divided", "ends");
    debug.launch({"divided"});
    // Two warps make the bad store, and either may be first.
    CHECK_THAT(debug.run_to_stop().value("text", ""),
               has("block (5,0,0) threads 64-") || has("block (5,0,0) threads 96-127"));
    CHECK(debug.stack().size() == 1);
    CHECK(debug.frame().name == "divided");
    CHECK(debug.frame().line == field_line("ends", "divided"));
    debug.finish();
}

TEST_CASE("GPU: a kernel with many exits has a fence at each, and gives the same results") {
    GpuRun debug("optimised-guarded", "ends");
    debug.launch({"guarded"});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("block (5,0,0) thread 70."));
    CHECK(debug.stack().size() == 1);
    CHECK(debug.frame().name == "guarded");
    CHECK(debug.frame().line == field_line("ends", "guarded"));
    debug.finish();
    if (is_on_gpu()) CHECK(triage_report({"--", live_sample("ends"), "many"})["output"] == "25 0\ndone: no error\n");
}

TEST_CASE("GPU: triage says what it cannot see with no exit fences") {
    const auto has_doubt = has("would not have been seen, because 'gpuProbes' is false");
    CHECK_THAT(triage_scenario("unfenced", "ends", {{"args", "none"}, {"gpuProbes", false}})["notes"].dump(),
               has_doubt);
    CHECK_THAT(triage_scenario("fenced", "ends", {{"args", "none"}})["notes"].dump(), !has("would not have been seen"));
}

TEST_CASE("GPU: a bad store just before its warp exits is a fault, however the code is built and run", "[.live]") {
    const TemporaryFolder folder;
    using Arguments = std::vector<std::string>;
    const std::string script = folder.script("run.sh", R"("$@"; true)");
    Arguments arguments = GENERATE(
        Arguments{"--", live_sample("ends-plain")}, Arguments{"--ignore-children", "--", live_sample("ends-from-ptx")},
        Arguments{"--", "SCRIPT", live_sample("ends")}, Arguments{"--dumps", "FOLDER", "--", live_sample("ends")});
    std::ranges::replace(arguments, "SCRIPT", script);
    std::ranges::replace(arguments, "FOLDER", folder / "dumps");
    arguments.emplace_back("store");
    const Json report = triage_report(arguments);
    INFO(report.dump(1));
    CHECK(report["status"] == 3);
    CHECK_THAT(report.value("summary", ""), has("Illegal Address") && has("last_store"));
}

TEST_CASE("GPU: a pause tells a slow kernel from one that is stuck") {
    const auto [mode, marked, is_stuck] = GENERATE(table<std::string, std::string, bool>({
        {"partners", "partners", true},
        {"lock", "lock", true},
        {"grid", "grid", true},
        {"stages", "stages", false},
    }));
    GpuRun debug("waits-" + mode, "waits");
    CHECK_THAT(pause_in_kernel(debug, mode).value("text", ""), has("two looks"));
    const Json why = debug.request("gpu/why");
    CHECK(why["stuck"] == is_stuck);
    CHECK(why["line"] == field_line("waits", marked));
    if (mode == "grid") CHECK(debug.frame(0).evaluate("gridDim.x").value == "4");
    debug.finish();
}

TEST_CASE("GPU: a pause looks twice at a hang, and the client sees one stop", "[rocm]") {
    GpuRun debug("second-look", "faults");
    CHECK_THAT(pause_in_kernel(debug, "hang").value("text", ""), has("Nothing changed between two looks"));
    CHECK(debug.request("gpu/why")["stuck"] == true);
    debug.finish();
    CHECK(debug.count_events("stopped") == 1);
    CHECK(debug.count_events("continued") == 0);
}

}  // namespace gpudap::test
