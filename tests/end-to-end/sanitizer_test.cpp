// With no GPU, a constructed compute-sanitizer hands over the reports and logs that the real one wrote on one.
#include "end-to-end/sessions.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

struct SanitizerStandIn {
    /// `copy` is the command that passes the report on.
    explicit SanitizerStandIn(const std::string& sample, const std::string& copy = "cat") {
        const std::string stem = fixture("sanitizer/" + sample);
        folder.script("compute-sanitizer",
                      "echo \"$@\"; " + copy + " '" + stem + ".xml' >\"$5\"; cat '" + stem + ".log' >\"$7\"");
    }
    Json triage(const std::string& tool, std::vector<std::string> options = {}) const {
        options.insert(options.end(),
                       {"--sanitizer", tool, "--debugger-path", folder / "cuda-gdb", "--", built("subject"), "a b"});
        return triage_report(options);
    }
    TemporaryFolder folder;
};

}  // namespace

TEST_CASE("sanitizer: each tool's report becomes one finding, at the user's line") {
    const auto [sample, kind, words] = GENERATE(table<std::string, std::string, std::string>({
        {"memcheck-global", "fault",
         "in write_global at /src/samples/faults.cu:9.\nAt fault: block (3,0,0) thread 5. Evidence"},
        {"memcheck-overrun", "fault", "subtle.cu:6.\nAt fault: block (0,0,0) threads 30-31."},
        {"memcheck-overrun", "fault",
         "which is 1 bytes after the nearest allocation at 0x7f30aa800000 of size 120 bytes."},
        {"memcheck-python", "fault", "plug.cu:6.\nPython was in <module> at /src/samples/field/rank.py:3."},
        {"memcheck-atomic", "fault", "in histogram at /src/samples/mistakes.cu:"},
        {"memcheck-config", "apiError",
         "cudaLaunchKernel failed with cudaErrorInvalidValue (invalid argument) (memcheck), in main at "
         "/src/samples/faults.cu:57."},
        {"racecheck-race", "race",
         "A write in unsynchronised at /src/samples/faults.cu:44.\nA read in unsynchronised at "
         "/src/samples/faults.cu:45."},
        {"initcheck-unwritten", "fault",
         "subtle.cu:10.\nAt fault: block (0,0,0) threads (0,0,0)-(2,0,0), (0,1,0)-(2,1,0)."},
        {"synccheck-mask", "fault",
         "Barrier error: Invalid arguments (synccheck), in wrong_mask at /src/samples/subtle.cu:14."},
    }));
    const std::string tool = sample.substr(0, sample.find('-'));
    const Json report = SanitizerStandIn(sample).triage(tool);
    INFO(report.dump());
    CHECK(report["status"] == 3);
    REQUIRE(report["findings"].size() == 1);
    CHECK(report["findings"][0]["kind"] == kind);
    CHECK_THAT(report["findings"][0]["text"].get<std::string>(), has(words));
    CHECK_THAT(report["output"].get<std::string>(), has("--tool " + tool) && has("subject a b"));
}

TEST_CASE("sanitizer: only a whole report with nothing in it is clean") {
    const Json clean = SanitizerStandIn("memcheck-none").triage("memcheck");
    CHECK(clean["status"] == 0);
    CHECK(clean["notes"] == Json{"memcheck found nothing."});
    CHECK(SanitizerStandIn("memcheck-none", "head -c 50").triage("memcheck")["status"] == 2);
    CHECK_THAT(SanitizerStandIn("memcheck-no-cuda").triage("memcheck")["summary"].get<std::string>(),
               has("did not check the whole run") && has("before first instrumented API call"));

    const Json cut = SanitizerStandIn("memcheck-overrun", "head -c 4000").triage("memcheck");
    CHECK(cut["findings"][0]["threadCount"] == 1);
    CHECK_THAT(cut["notes"].dump(), has("cut short"));
}

TEST_CASE("sanitizer: a failed allocation is no fault, nor is any failed call that is to be ignored") {
    // No real report with a failed allocation is at hand, so one is constructed from that of a failed launch.
    const Json allocation =
        SanitizerStandIn("memcheck-config",
                         "sed 's/cudaLaunchKernel/cudaMalloc/; s/cudaErrorInvalidValue/cudaErrorMemoryAllocation/'")
            .triage("memcheck");
    CHECK(allocation["outcome"] == "clean");
    CHECK_THAT(allocation["notes"].dump(), has("cudaMalloc failed with") && has("faults.cu:57"));

    const Json ignored = SanitizerStandIn("memcheck-config").triage("memcheck", {"--ignore-api-errors"});
    CHECK(ignored["outcome"] == "clean");
    CHECK_THAT(ignored["output"].get<std::string>(), has("--report-api-errors no"));
    CHECK(SanitizerStandIn("memcheck-global").triage("memcheck", {"--ignore-api-errors"})["outcome"] == "fault");
}

TEST_CASE("sanitizer: a JUnit case is named for its tool") {
    const SanitizerStandIn tool("memcheck-none");
    tool.triage("memcheck", {"--junit", tool.folder / "j.xml"});
    CHECK_THAT(read_text(tool.folder / "j.xml"), has("subject a b (memcheck)\""));
}

TEST_CASE("sanitizer: in an editor, each place is a link to the user's own copy of the file") {
    const SanitizerStandIn tool("racecheck-race");
    Debug debug;
    Json config = {{"program", built("subject")},
                   {"sanitizer", "racecheck"},
                   {"env", {{"PATH", tool.folder.path() + ":/usr/bin:/bin"}}},
                   {"sourceMap", {{"/src/samples", fixture("samples")}}},
                   {"pid", 1}};
    CHECK_THROWS_WITH(debug.launch(config), has("Remove 'sanitizer'"));
    CHECK_THROWS_WITH(debug.launch({{"program", "true"}, {"sanitizer", "leaks"}}), has("racecheck"));
    config.erase("pid");
    debug.launch(config);
    debug.start();
    debug.wait_for_exit();
    std::vector<Json> links;
    for (const Json& message : debug.messages()) {
        if (message.value("event", "") == "output" && message["body"].contains("source"))
            links.push_back({message["body"]["source"]["path"], message["body"]["line"]});
    }
    CHECK(links == std::vector<Json>{{fixture("samples/faults.cu"), 44}, {fixture("samples/faults.cu"), 45}});
    debug.finish();
}

}  // namespace gpudap::test
