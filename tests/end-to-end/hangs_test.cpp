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

TEST_CASE("hangs: a kernel with a thread at work is not called stuck") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const Json report = triage_report({"--core", unpack_core("slow", folder)});
    CHECK(report["outcome"] == "inconclusive");
    CHECK(waits_in(report["findings"][0]) == std::vector<std::string>{"atWork at 31: 1", "blockBarrier at 32: 63"});
    CHECK_THAT(report["findings"][0].value("text", ""), has("may only be slow"));
}

}  // namespace gpudap::test
