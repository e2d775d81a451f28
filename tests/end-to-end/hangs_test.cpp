// fixtures/README.md has the truth of each dump.
#include <map>

#include "end-to-end/sessions.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

/// This gives rows like "poll at 7: 3".
std::vector<std::string> waits_in(const Json& diagnosis) {
    std::vector<std::string> rows;
    for (const Json& wait : diagnosis["waits"])
        rows.push_back(wait.value("kind", "") + " at " + wait["line"].dump() + ": " + wait["threadCount"].dump());
    return rows;
}

std::map<int, int> threads_by_line(const Json& places) {
    std::map<int, int> counts;
    for (const Json& place : places) counts[place.value("line", 0)] += place.value("threadCount", 0);
    return counts;
}

}  // namespace

TEST_CASE("hangs: each thread is at the line where it waits, in the diagnosis and in 'gpu where'") {
    using Rows = std::vector<std::string>;
    const auto [core, waits, words] = GENERATE(table<std::string, Rows, std::string>({
        {"hang-spin", {"poll at 7: 3", "blockBarrier at 10: 189"}, "The grid's blocks 0-2 have exited."},
        {"hang-mask",
         {"warpMask at 16: 32", "blockBarrier at 17: 32"},
         "mask 0xffffffff. In block (0,0,0) that lacks threads 16-31"},
        {"hang-mbarrier", {"mbarrier at 26: 128"}, "expects 65 arrivals, and in block (0,0,0) it lacks 1."},
        {"hang-named",
         {"blockBarrier at 12: 64", "blockBarrier at 13: 64"},
         "Barrier 2 needs 64 threads, and in block (0,0,0) 32 wait"},
        {"hang-group", {"poll at 17: 64", "blockBarrier at 18: 192"}, "it lacks threads 64-95 (at ends.cu:17)"},
        {"waits/cluster", {"poll at 20: 64", "clusterBarrier at 21: 64"}, "Threads of block 1 are elsewhere."},
        {"waits/grid", {"gridBarrier at 27: 192"}, "The grid's block 2 has exited."},
        {"waits/grid-G", {"gridBarrier at 27: 192"}, "The grid's block 2 has exited."},
        {"waits/lock", {"poll at 33: 2"}, "which holds 5."},
        {"waits/bytes", {"mbarrier at 63: 64"}, "Copies still owe it 4,096 bytes."},
        {"waits/lanes", {"poll at 47: 1", "warpMask at 48: 15"}, "mask 0xffff. In block (0,0,0) that lacks thread 5"},
        {"waits/partners", {"mbarrier at 15: 128"}, "Its threads 64-95 have exited."},
        {"waits/partners-G", {"mbarrier at 15: 128"}, "expects 96 arrivals, and in block (0,0,0) it lacks 32."},
        {"unseen/buckets", {"poll at 65: 1", "warpMask at 69: 31"}, "lacks thread 52"},
        {"unseen/halo", {"mbarrier at 122: 32", "clusterBarrier at 125: 224"}, "Nothing has arrived"},
        {"unseen/handoff", {"blockBarrier at 33: 64", "blockBarrier at 33: 32"}, "Barrier 3 needs 96 threads"},
        {"unseen/lookback", {"poll at 244: 96", "blockBarrier at 248: 192"}, "The grid's block 0 has exited."},
        {"unseen/parity", {"mbarrier at 100: 64", "mbarrier at 94: 32"}, "whose parity is 0"},
        {"unseen/permits", {"poll at 226: 4", "warpMask at 227: 124"}, "which holds 0."},
        {"unseen/ragged", {"blockBarrier at 23: 64", "clusterBarrier at 27: 192"}, "it lacks threads 64-127"},
        {"unseen/resident", {"poll at 258: 12672"}, "cannot start until another block ends"},
        {"unseen/reused", {"poll at 157: 4", "blockBarrier at 160: 252"}, "it lacks thread 0"},
        {"unseen/ticket", {"poll at 212: 3"}, "which holds 3."},
        {"unseen/transfer", {"poll at 175: 3", "blockBarrier at 198: 125"}, "0x418 in shared memory, which holds 3"},
        {"unseen/unreleased", {"mbarrier at 138: 32"}, "Its threads 32-95 have exited."},
    }));
    INFO(core);
    Core debug(core);
    const Json why = debug.request("gpu/why");
    CHECK(waits_in(why) == waits);
    CHECK(why["stuck"] == true);
    CHECK_THAT(debug.stop.value("text", ""), has(words));
    CHECK(threads_by_line(debug.request("gpu/where")["kernels"][0]["places"]) == threads_by_line(why["waits"]));
    debug.finish();
}

TEST_CASE("hangs: the GPU scope has a thread's cluster, if the launch has clusters") {
    Core debug("waits/cluster");
    debug.console("gpu focus block 1");
    CHECK(debug.frame().scope("GPU")["clusterIdx"].value == "(0,0,0)");
    CHECK(debug.frame().scope("GPU")["clusterDim"].value == "(2,1,1)");
    debug.finish();

    Core plain("waits/lock");
    CHECK(std::ranges::count(plain.frame().scope("GPU").children(), "clusterIdx", &Variable::name) == 0);
    plain.finish();
}

TEST_CASE("hangs: a cooperative launch has its true grid, which the dump lists as one block") {
    Core debug("waits/grid-G");
    CHECK(debug.request("gpu/kernels")["kernels"][0]["gridDim"] == Json{4, 1, 1});
    CHECK(debug.stack().back().evaluate("gridDim.x * blockDim.x").value == "256");
    debug.finish();
}

TEST_CASE("hangs: a kernel with a thread at work is not called stuck") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const Json report = triage_report({"--core", unpack_core("slow", folder)});
    CHECK(report["outcome"] == "inconclusive");
    CHECK(waits_in(report["findings"][0]) == std::vector<std::string>{"atWork at 31: 1", "blockBarrier at 32: 63"});
    CHECK_THAT(report["findings"][0].value("text", ""), has("may only be slow"));
}

}  // namespace gpudap::test
